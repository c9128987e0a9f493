import itertools
import re
import zipfile
from dataclasses import replace

import cv2
import numpy as np
import pytest
from support import adnet, image_records, refusal, stamp_at, text_of, write_bag, write_boxes

torch = pytest.importorskip("torch")

from adnet_ros.core.errors import InputError
from adnet_ros.core.torch_runtime import load_network
from adnet_ros.evaluation.sequences import Selection
from adnet_ros.io.stamps import format_stamp
from adnet_ros.tracker import Tracker
from adnet_ros.tracker.engines import SPECS
from adnet_ros.tracker.settings import load_settings
from adnet_ros.training import distillation, loop, reinforcement
from adnet_ros.training.footage import Episode, Footage, Sighting
from adnet_ros.training.recordings import load_footage
from adnet_ros.training.supervised import supervised_stage
from adnet_ros.training.views import sample_batch

CPU = torch.device("cpu")
BOTH = pytest.mark.parametrize("profile", ["default", "paper_fast"])


def make_clip(folder, frames_folder, boxes):
    folder.mkdir()
    (folder / "img").symlink_to(frames_folder)
    return write_boxes(folder / "groundtruth.txt", boxes)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, frames_folder, images, boxes):
    torch.set_num_threads(1)
    folder = tmp_path_factory.mktemp("training")
    make_clip(folder / "clip", frames_folder, [*boxes[:29], [np.nan] * 4])
    with zipfile.ZipFile(folder / "photos.zip", "w") as archive:
        archive.writestr(
            "boxes.csv", "image,x,y,w,h,label\na.jpg,200,40,170,200,cup\nb.jpg,0,0,9,9,x\n"
        )
        for name in ("images/a.jpg", "images/b.jpg"):
            archive.writestr(name, cv2.imencode(".jpg", images[0])[1].tobytes())
        mask = cv2.circle(np.zeros((480, 640), np.uint8), (80, 240), 50, 255, -1)
        archive.writestr("masks/b.png", cv2.imencode(".png", mask)[1].tobytes())
    return folder


@pytest.fixture(scope="module")
def footage(folder):
    return load_footage(folder, Selection())[0]


def shipped(profile):
    settings = load_settings(profile)
    return load_network(SPECS[settings.network], settings.weights)


def fresh_heads(profile):
    torch.manual_seed(0)
    network = SPECS[load_settings(profile).network].build()
    network.trunk = shipped(profile).trunk
    return network


def curves_of(stage, folder):
    assert len(list(loop.run_stage(stage, folder / "checkpoint", 0))) == stage.steps
    return loop.read_curves(folder / "checkpoint")


def test_footage_is_loaded_by_kind_and_can_be_excluded_or_thinned(folder, footage):
    assert ([len(clip) for clip in footage.clips], len(footage.stills)) == ([29], 1)
    assert [cutout.shape for cutout in footage.cutouts] == [(101, 101, 4)]
    assert load_footage(folder, Selection(), exclude=["cl*"])[0].clips == []
    thinned, _ = load_footage(folder, Selection(), label_every=10)
    assert len(thinned.clips[0]) == 3
    labelled = [[box is not None for box in episode.boxes] for episode in thinned.episodes]
    assert labelled == [[True, *[False] * 9, True]] * 2


def test_what_is_held_back_is_not_trained_on(tmp_path, frames_folder, boxes):
    for name in "abcd":
        make_clip(tmp_path / name, frames_folder, boxes)
    footage, held = load_footage(tmp_path, Selection(), hold_back=0.25)
    assert (len(footage.clips), [(part.sequence.name, part.first_frame) for part in held]) == (
        3,
        [("c", 0)],
    )
    footage, (part,) = load_footage(tmp_path / "a", Selection(), hold_back=0.4)
    assert (len(footage.clips[0]), len(footage.episodes), part.first_frame) == (18, 1, 18)


def test_bad_labels_are_refused_before_training(tmp_path, frames_folder, boxes):
    truth = make_clip(tmp_path / "clip", frames_folder, [*boxes[:29], [900, 10, 20, 20]])
    assert "frame 29 is outside" in refusal(
        "train", "tracker", truth.parent, "--out", tmp_path / "out"
    )
    assert not (tmp_path / "out").exists()
    truth.unlink()
    with pytest.raises(InputError, match="has no labels"):
        load_footage(truth.parent, Selection())


def test_a_sampled_box_is_on_its_target():
    image = np.zeros((400, 400, 3), np.uint8)
    image[180:220, 160:240] = 255
    footage = Footage(clips=[[Sighting(image, np.array([160.0, 180, 80, 40]))]])
    patches, boxes = sample_batch(footage, 20, 128, np.random.default_rng(0))
    bright = (patch.max(2) > patch.max() * 0.6 for patch in patches)
    found = [cv2.boundingRect(mask.astype(np.uint8)) for mask in bright]
    assert np.median(np.abs(np.array(found) - boxes)) < 1.5


@pytest.mark.slow
def test_distillation_brings_the_trunk_nearer_its_teacher(footage, tmp_path):
    try:
        stage = distillation.distillation_stage(fresh_heads("default").trunk, footage, 15, CPU)
    except InputError as error:
        pytest.skip(str(error))
    assert all(
        curve[-3:].mean() < curve[:3].mean() for curve in curves_of(stage, tmp_path).values()
    )


@pytest.mark.slow
@BOTH
def test_the_supervised_stage_lowers_every_loss(footage, tmp_path, profile):
    stage = supervised_stage(fresh_heads(profile), footage, 50, CPU, is_new=True)
    assert all(
        curve[-8:].mean() < curve[:8].mean() for curve in curves_of(stage, tmp_path).values()
    )


def test_unlabelled_frames_take_the_reward_of_the_next_label():
    box, near, far = np.array([[0, 0, 100, 100], [10, 0, 100, 100], [20, 0, 100, 100]])
    assert reinforcement.rewards_of([box] * 5, [None, near, None, None, far]).tolist() == [
        1,
        1,
        -1,
        -1,
        -1,
    ]


@pytest.mark.slow
@BOTH
@pytest.mark.parametrize("sparse", [False, True], ids=["dense", "sparse"])
def test_reinforcement_raises_the_reward_and_leaves_confidence_alone(
    images, boxes, tmp_path, profile, sparse
):
    """The labels want a larger box than the policy would choose, and only the reward says so."""
    wanted = boxes[0] + boxes[0][[2, 3, 2, 3]] * np.array([-0.5, -0.5, 1, 1]) * 0.21
    labels = [boxes[0], *[None if sparse else wanted] * 2, wanted]
    network, episode = shipped(profile), Episode([images[0]] * 4, labels)
    # Damped, a random walk would hardly ever grow the box enough to be rewarded.
    undamped = load_settings(profile).model_copy(update={"size_rate": 1})
    stage = reinforcement.reinforcement_stage(network, undamped, [episode], 40, threads=1)
    hurried = replace(stage, rate_of=lambda name: 10 * stage.rate_of(name))
    reward = curves_of(hurried, tmp_path)["reward"]
    assert reward[-10:].mean() > reward[:3].mean() + 0.2
    before = shipped(profile).state_dict()
    changed = {
        name for name, value in network.state_dict().items() if not value.equal(before[name])
    }
    assert any("history" in name for name in changed)
    assert not any(re.match(r"trunk|tower|out|head\.fc7", name) for name in changed)


@BOTH
def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(
    footage, tmp_path, monkeypatch, profile
):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)

    def train(checkpoint, limit=None):
        stage = supervised_stage(fresh_heads(profile), footage, 4, CPU, is_new=True)
        done = itertools.islice(loop.run_stage(stage, tmp_path / checkpoint, 0), limit)
        return [step for step, _ in done], stage.model.state_dict()

    train("broken", limit=2)
    (steps, resumed), (_, unbroken) = train("broken"), train("unbroken")
    assert steps == [3, 4]
    torch.testing.assert_close(resumed, unbroken, rtol=0, atol=0)


@pytest.mark.slow
@BOTH
def test_the_command_fine_tunes_on_a_sparsely_labelled_bag(tmp_path, scene, images, boxes, profile):
    bag, out = (
        write_bag(tmp_path / "run", image_records(list(map(scene.render, range(41))))),
        tmp_path / "out",
    )
    rows = (
        f"{at},{format_stamp(stamp_at(at))},{text_of(scene.box(at))}\n" for at in range(0, 41, 10)
    )
    (tmp_path / "run.labels.csv").write_text("frame,stamp,x,y,w,h\n" + "".join(rows))
    command = [
        "train",
        "tracker",
        bag,
        "--out",
        out,
        "--profile",
        profile,
        "--hold-back",
        0.4,
        "--rl-steps",
        2,
    ]
    printed = adnet(*command, "--steps", 3).stdout
    assert min(map(float, re.search(r"AUC +([\d.]+) +([\d.]+)", printed).groups())) > 0.6
    assert cv2.imread(str(out / "curves.png")).std() > 0
    ours, theirs = (load_settings(name).model_dump() for name in (out / "profile.yaml", profile))
    assert ours == theirs | {"weights": out / "tracker.safetensors"}
    assert Tracker(out / "profile.yaml").init(images[0], boxes[0])
    assert "other data or options" in refusal(*command, "--steps", 5)
    assert "is an input" in refusal(*command, "--profile", out / "profile.yaml", "--force")
