import subprocess
import sys
import tracemalloc

import cv2
import numpy as np
import pytest

from adnet_ros.core.actions import FREE_ASPECT_ACTIONS
from adnet_ros.core.boxes import iou
from adnet_ros.tracker import MultiTracker, State, Tracker


def follow(images, box, **options):
    tracker, images = Tracker(**options), iter(images)
    return [tracker.init(next(images), box), *map(tracker.update, images)]


def overlap(track, box):
    return iou(np.array(track.box), np.array(box))


def test_it_follows_the_scene_loses_the_hidden_target_and_finds_it_again(scene):
    frames = range(scene.count)
    tracks = follow(map(scene.render, frames), scene.box(0))
    clear = [index for index in frames if scene.visible_share(index) == 1]
    hidden = [index for index in frames if scene.visible_share(index) == 0]
    assert np.mean([overlap(tracks[index], scene.box(index)) for index in clear]) > 0.75
    assert np.mean([tracks[index].state is State.TRACKING for index in clear]) > 0.97
    assert all(tracks[index].state is not State.TRACKING for index in hidden)
    assert all(tracks[index].state is State.LOST for index in hidden if index - 4 in hidden)
    assert all(0 <= track.confidence <= 1 for track in tracks)
    taken = {action for track in tracks for action in track.actions}
    assert taken and taken <= set(FREE_ASPECT_ACTIONS.names)


def test_the_walk_follows_a_change_of_size(images, boxes, tmp_path):
    zooms = np.linspace(1, 0.6, 40)
    shrinking = [cv2.warpAffine(images[0], np.eye(2, 3) * zoom, (640, 480)) for zoom in zooms]
    (tmp_path / "still.yaml").write_text("max_steps: 0")
    assert overlap(follow(shrinking, boxes[0])[-1], boxes[0] * 0.6) > 0.75
    assert (
        overlap(follow(shrinking, boxes[0], profile=tmp_path / "still.yaml")[-1], boxes[0] * 0.6)
        < 0.5
    )


def test_adaptation_keeps_up_with_a_change_of_looks(images, boxes, tmp_path):
    x, y, w, h = boxes[0].astype(int)
    other = images[0].copy()
    other[y : y + h, x : x + w] = cv2.resize(images[0][20:290, 140:385], (w, h))  # the cup
    fading = [cv2.addWeighted(images[0], 1 - at, other, at, 0) for at in np.linspace(0, 1, 120)]
    (tmp_path / "fixed.yaml").write_text("adapt_every: 0")
    fixed, adapted = (
        [track.state for track in follow(fading, boxes[0], profile=profile)]
        for profile in (tmp_path / "fixed.yaml", "default")
    )
    assert fixed.count(State.TRACKING) < adapted.count(State.TRACKING)
    # In the end it is another object: still followed, but not vouched for.
    assert (fixed[-1], adapted[-1]) == (State.LOST, State.UNCERTAIN)


def test_the_same_frames_give_the_same_boxes_also_after_a_restart(images, boxes):
    tracker = Tracker()
    tracker.init(images[5], (300, 300, 50, 50))
    tracker.update(images[6])
    again = [tracker.init(images[0], boxes[0]), *map(tracker.update, images[1:])]
    assert again == follow(images, boxes[0])


@pytest.mark.parametrize(
    "form",
    [
        lambda image: image[..., 1].copy(),
        lambda image: image[..., 1:2],
        lambda image: np.ascontiguousarray(image[..., ::-1])[..., ::-1],
    ],
    ids=["grey", "one channel", "strided"],
)
def test_other_forms_of_image_track(images, boxes, form):
    assert overlap(follow(map(form, images), boxes[0])[-1], boxes[-1]) > 0.7


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        ((10, 10, 0, 0), "positive width"),
        ((50, 50, -20, 20), "positive width"),
        ((np.nan, 10, 20, 20), "finite"),
        ((700, 10, 20, 20), "outside the 640x480"),
        ((639, 10, 20, 20), "too small"),
        ((1, 2, 3), "four numbers"),
        ("box", "four numbers"),
        (None, "four numbers"),
    ],
)
def test_an_unusable_box_is_refused_and_the_track_is_kept(images, boxes, box, cause):
    tracker = Tracker()
    tracker.init(images[0], boxes[0])
    with pytest.raises(ValueError, match=cause):
        tracker.init(images[0], box)
    assert overlap(tracker.update(images[1]), boxes[1]) > 0.8


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (None, "NumPy array"),
        (np.zeros((48, 64, 3), np.float32), "uint8"),
        (np.zeros((48, 64, 4), np.uint8), "grey .* or BGR"),
        (np.zeros((0, 0, 3), np.uint8), "empty"),
        (np.zeros((2, 8193), np.uint8), "8192"),
    ],
)
def test_an_unusable_image_is_refused_and_the_track_is_kept(images, boxes, image, cause):
    tracker = Tracker()
    tracker.init(images[0], boxes[0])
    with pytest.raises(ValueError, match=cause):
        tracker.update(image)
    assert overlap(tracker.update(images[1]), boxes[1]) > 0.8


def test_update_before_init_says_what_to_do(images):
    with pytest.raises(RuntimeError, match="init"):
        Tracker().update(images[0])


@pytest.mark.parametrize(
    ("shape", "box"),
    [
        ((720, 1280), (5, 5, 500, 10)),
        ((1080, 1920), (900, 500, 6, 6)),
        ((2160, 3840), (0, 0, 3840, 2160)),
        ((2, 2), (-5, -5, 20, 20)),
    ],
)
def test_extreme_boxes_on_blank_frames_stay_finite_and_in_the_image(shape, box):
    for track in follow([np.zeros((*shape, 3), np.uint8)] * 12, box):
        x, y, w, h = track.box
        assert 0 <= x + w / 2 <= shape[1] and 0 <= y + h / 2 <= shape[0]
        assert 2 <= w <= shape[1] and 2 <= h <= shape[0]


@pytest.mark.parametrize("size", [(320, 240), (1280, 960), (1280, 720)])
def test_a_change_of_resolution_rescales_the_track(images, boxes, size):
    changed = images[:10] + [cv2.resize(image, size) for image in images[10:]]
    tracks, scale = follow(changed, boxes[0]), np.tile(np.divide(size, (640, 480)), 2)
    assert tracks[-1].state is State.TRACKING
    for track, box in zip(tracks[10:], boxes[10:], strict=True):
        assert track.state is not State.TRACKING or overlap(track, box * scale) > 0.5


def test_a_change_to_a_cropped_view_never_misplaces_the_track(images, boxes):
    tracks = follow(images[:10] + [image[150:, :330] for image in images[10:]], boxes[0])
    for track, box in zip(tracks[10:], boxes[10:], strict=True):
        assert track.state is not State.TRACKING or overlap(track, box - (0, 150, 0, 0)) > 0.3


def test_a_covered_lens_is_lost_keeps_its_box_and_memory_and_recovers(images, boxes):
    tracker, rng = Tracker(), np.random.default_rng(0)
    tracker.init(images[0], boxes[0])
    dark = [rng.integers(0, 12, images[0].shape, np.uint8) for _ in range(5)]
    lost = [tracker.update(image) for image in dark][-1]
    tracemalloc.start()
    for image in dark * 40:
        track = tracker.update(image)
        assert (track.state, track.box) == (State.LOST, lost.box)
    grown = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert grown < 1e6
    assert overlap([tracker.update(image) for image in images[:5]][-1], boxes[4]) > 0.7


def test_a_target_that_returns_far_away_is_found(scene, images, boxes):
    tracks = follow([*images[:10], *[scene.render(170)] * 30], boxes[0])
    assert tracks[-1].state is State.TRACKING and overlap(tracks[-1], scene.box(170)) > 0.6


@pytest.mark.parametrize("gap", [30, 70, 200])
def test_it_never_adopts_an_identical_twin_after_the_target_leaves(images, boxes, gap):
    x, y, w, h = boxes[0].astype(int)
    face = cv2.resize(images[0][y : y + h, x : x + w], (60, 54))
    wide = cv2.resize(images[0][:, 160:380], (800, 480))

    def place(ours, twin):
        image = wide.copy()
        for left, top in (twin, ours):
            image[top : top + 54, left : left + 60] = face
        return image[:, :640]

    paths = [((min(100 + 5 * t, 700), 150), (max(560 - 4 * t, 300), 150 + gap)) for t in range(170)]
    tracks = follow((place(*path) for path in paths), (100, 150, 60, 54))
    for track, (ours, _) in zip(tracks, paths, strict=True):
        assert track.state is not State.TRACKING or overlap(track, (*ours, 60, 54)) > 0.1
    assert tracks[-1].state is State.LOST


def test_several_targets_keep_their_ids_and_do_not_affect_each_other(images, boxes):
    many = MultiTracker()
    cup, cat = many.add(images[0], (200, 40, 170, 200)), many.add(images[0], boxes[0])
    assert set(many.update(images[1])) == {cup, cat}
    many.remove(cup)
    assert many.update(images[2]) == {cat: follow(images[:3], boxes[0])[-1]}
    assert many.add(images[2], boxes[2]) not in (cup, cat)
    with pytest.raises(ValueError, match="No target has id 1"):
        many.remove(cup)


def test_the_cpu_path_imports_neither_torch_nor_ros():
    code = (
        "import sys; from adnet_ros.tracker import Tracker; Tracker(device='cpu');"
        "print({'torch', 'rclpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
