"""Saying that a target is gone, and finding it again."""

import cv2
import numpy as np
import pytest

from adnet_ros.core.boxes import Box, iou
from adnet_ros.evaluation.mot_sequences import find_mot_sequences
from adnet_ros.io.scene import photographs
from adnet_ros.tracker import MultiTracker, State, Tracker
from adnet_ros.tracker.shared.habits import Habits
from adnet_ros.tracker.shared.search import GLANCES, Search
from adnet_ros.tracker.shared.thumbnail import Thumbnail
from benchmarks import absence, crowds

SIDE = 48


@pytest.fixture(scope="module")
def stage():
    """Draws the cat's face anywhere in, or partly out of, a picture of the given size."""
    table, face, _ = photographs()
    face = cv2.resize(face, (SIDE, SIDE), interpolation=cv2.INTER_AREA)

    def draw(place, size=(640, 480)):
        image = cv2.copyMakeBorder(cv2.resize(table, size), *[SIDE] * 4, cv2.BORDER_CONSTANT)
        x, y = np.clip(place, -SIDE, size).astype(int) + SIDE
        image[y : y + SIDE, x : x + SIDE] = face
        return image[SIDE:-SIDE, SIDE:-SIDE].copy()

    return draw


def is_on(track, place):
    return (
        track.state is State.TRACKING and iou(np.array(track.box), np.r_[place, SIDE, SIDE]) > 0.5
    )


@pytest.mark.parametrize("heading", [(1, 0), (-1, 0), (0, 1), (0, -1)])
def test_a_target_that_leaves_by_any_edge_is_lost_and_found(stage, heading):
    tracker, start = Tracker(), np.array([296, 216])
    tracker.init(stage(start), (*start, SIDE, SIDE))
    frames_out = 0
    for step in range(1, 60):
        place = start + 8 * step * np.array(heading)
        frames_out += (place <= -SIDE).any() or (place >= (640, 480)).any()
        state = tracker.update(stage(place)).state
        assert frames_out < 1 or state is not State.TRACKING
        assert frames_out < 5 or state is State.LOST
    assert any(is_on(tracker.update(stage((90, 380))), (90, 380)) for _ in range(30))


def test_nothing_is_learned_while_it_is_lost(stage):
    def confidence_after(lost_frames):
        tracker = Tracker()
        tracker.init(stage((296, 216)), (296, 216, SIDE, SIDE))
        for _ in range(lost_frames):
            tracker.update(stage((-99, -99)))
        return tracker.update(stage((296, 216)))

    assert confidence_after(20).confidence == confidence_after(80).confidence > 0.8


def test_it_leaves_an_unrecognised_object_when_the_target_shows_elsewhere(images, boxes):
    x, y, w, h = boxes[0].astype(int)
    other = images[0].copy()
    other[y : y + h, x : x + w] = cv2.resize(images[0][20:290, 140:385], (w, h))  # the cup
    tracker = Tracker()
    tracker.init(images[0], boxes[0])
    for at in np.linspace(0, 1, 120)[:100]:
        faded = cv2.addWeighted(images[0], 1 - at, other, at, 0)
        track = tracker.update(faded)
    assert track.state is State.UNCERTAIN
    faded[340 : 340 + h, 480 : 480 + w] = images[0][y : y + h, x : x + w]
    track = [tracker.update(faded) for _ in range(12)][-1]
    assert track.state is State.TRACKING
    assert iou(np.array(track.box), np.array([480, 340, w, h])) > 0.5


def test_a_small_target_is_found_soon_in_a_large_image(stage):
    tracker, size = Tracker(), (1920, 1080)
    tracker.init(stage((100, 100), size), (100, 100, SIDE, SIDE))
    for image in [stage((-99, -99), size)] * 10:
        tracker.update(image)
    back = stage((1800, 950), size)
    assert any(is_on(tracker.update(back), (1800, 950)) for _ in range(15))


def test_hints_say_where_to_look_but_are_not_believed(stage):
    """The target is too small a part of this image for its thumbnail to be sought."""
    size, box = (7680, 4320), (7000, 4000, SIDE, SIDE)
    first, back = stage((100, 100), size), stage(box[:2], size)
    decoys = [(3000, 2000, 50, 50), (np.nan, 0, 5, 5)]
    for hints, is_found in (([], False), (decoys, False), ([*decoys, box], True)):
        tracker = MultiTracker()
        number = tracker.add(first, (100, 100, SIDE, SIDE))
        track = [tracker.update(back, hints)[number] for _ in range(18)][-1]
        assert is_on(track, box[:2]) == is_found == (track.state is State.TRACKING)


@pytest.mark.parametrize("size", [(64, 48), (8192, 8192)])
def test_a_frames_search_is_a_fixed_amount_of_work(images, size):
    box, image = np.array([20.0, 20, 9, 9]), np.zeros(size[::-1], np.uint8)
    search = Search(Thumbnail(images[0], box))
    for _ in range(6):
        assert 1 <= len(search.looks(image, box, [box] * 50)) <= GLANCES + 1
        search.found(box, 1)


@pytest.mark.slow
def test_absences_in_real_clips(data, tmp_path):
    for clip in sorted((data / "otb-dev").iterdir())[::4]:
        (tmp_path / clip.name).symlink_to(clip)
    totals = absence.measure({"ours": Tracker()}, tmp_path, as_filmed=False)
    total = sum(totals.values(), absence.Counter())
    assert total["absent, tracking"] < 0.04 * total["absent"]
    assert total["found"] > 0.6 * total["returns"]
    assert total["right, tracking"] > 0.8 * total["right"]


@pytest.mark.slow
def test_people_who_leave_a_street_are_seldom_replaced_by_strangers(data):
    tracker, (street,) = Tracker(), find_mot_sequences(data / "mot-dev/ETH-Sunnyday")
    total = sum((absence.count(tracker, c) for c in crowds.people_in(street)), absence.Counter())
    assert total["absent, tracking"] < 0.15 * total["absent"]
    assert total["right, tracking"] > 0.95 * total["right"]


@pytest.mark.parametrize(("x", "has_left"), [(-10, True), (300, False), (595, True)])
def test_a_target_that_fades_at_the_side_does_not_lower_the_bar_for_its_return(x, has_left):
    habits, box = Habits(), Box(x, 0, SIDE, SIDE)
    for score in [0.72] * 50 + [0.5] * 10:
        habits.move(box, box, True, 640)
        habits.score(score * habits.gain)
    assert habits.gain > 1.1
    assert habits.return_gain < 1 if has_left else habits.return_gain == habits.gain


def test_with_dropped_frames_it_adopts_nothing_while_the_wall_hides_the_target(scene):
    images = [scene.render(index) for index in range(150)]
    for seed in range(8):
        tracker, kept = Tracker(), np.random.default_rng(seed).random(149) >= 0.2
        tracker.init(images[0], scene.box(0))
        for index in np.flatnonzero(kept) + 1:
            track = tracker.update(images[index])
            overlap = iou(np.array(track.box), scene.box(index))
            assert track.state is not State.TRACKING or overlap > 0.1
