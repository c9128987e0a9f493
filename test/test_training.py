import itertools
import zipfile

import cv2
import numpy as np
import pytest
from support import adnet, refusal, write_boxes

torch = pytest.importorskip("torch")

from adnet_ros.core.torch_runtime import load_network
from adnet_ros.tracker import Tracker
from adnet_ros.tracker.graphs import SHARED_FEATURE_NETWORK
from adnet_ros.tracker.settings import load_settings
from adnet_ros.training import distillation, loop
from adnet_ros.training.footage import Footage, Sighting, load_footage
from adnet_ros.training.supervised import supervised_stage
from adnet_ros.training.views import sample_batch

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def folder(tmp_path_factory, frames_folder, images, boxes):
    torch.set_num_threads(1)
    folder = tmp_path_factory.mktemp("training")
    (folder / "clip").mkdir()
    (folder / "clip/img").symlink_to(frames_folder)
    write_boxes(folder / "clip/groundtruth.txt", [*boxes[:29], [np.nan] * 4])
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
def teacher():
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(distillation.TEACHER, "model.safetensors")
    except OSError:
        pytest.skip(f"cannot download {distillation.TEACHER}")


def fresh_heads():
    torch.manual_seed(0)
    network = SHARED_FEATURE_NETWORK.build()
    network.trunk = load_network(SHARED_FEATURE_NETWORK, load_settings("default").weights).trunk
    return network


def test_footage_is_loaded_by_kind_and_can_be_excluded(folder):
    footage = load_footage(folder)
    assert ([len(clip) for clip in footage.clips], len(footage.stills)) == ([29], 1)
    assert [cutout.shape for cutout in footage.cutouts] == [(101, 101, 4)]
    assert load_footage(folder, ["cl*"]).clips == []


def test_a_sampled_box_is_on_its_target():
    image = np.zeros((400, 400, 3), np.uint8)
    image[180:220, 160:240] = 255
    footage = Footage(clips=[[Sighting(image, np.array([160.0, 180, 80, 40]))]])
    patches, boxes = sample_batch(footage, 20, 128, np.random.default_rng(0))
    found = [
        cv2.boundingRect((patch.mean(2) > patch.mean(2).max() * 0.6).astype(np.uint8))
        for patch in patches
    ]
    assert np.median(np.abs(np.array(found) - boxes)) < 1.5


@pytest.mark.slow
def test_the_supervised_stage_lowers_every_loss(folder, tmp_path):
    stage = supervised_stage(fresh_heads(), load_footage(folder), 50, CPU)
    losses = np.array([list(each.values()) for _, each in loop.run_stage(stage, tmp_path / "c", 0)])
    assert (losses[-8:].mean(0) < losses[:8].mean(0)).all()


def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    footage = load_footage(folder)

    def train(checkpoint, limit=None):
        stage = supervised_stage(fresh_heads(), footage, 4, CPU)
        steps = [
            s for s, _ in itertools.islice(loop.run_stage(stage, tmp_path / checkpoint, 0), limit)
        ]
        return steps, stage.model.state_dict()

    train("broken", limit=2)
    (steps, resumed), (_, unbroken) = train("broken"), train("unbroken")
    assert steps == [3, 4]
    torch.testing.assert_close(resumed, unbroken, rtol=0, atol=0)


@pytest.mark.slow
def test_the_command_writes_weights_that_a_tracker_runs(folder, teacher, tmp_path, images, boxes):
    command = [
        "train",
        "tracker",
        folder,
        "--out",
        tmp_path,
        "--distil-steps",
        3,
        "--device",
        "cpu",
    ]
    assert "Step 2: confidence" in adnet(*command, "--steps", 2).stderr
    tracker = Tracker(tmp_path / "profile.yaml", device="cpu")
    tracker.init(images[0], boxes[0])
    assert np.isfinite(tracker.update(images[1]).box).all()
    assert "another training" in refusal(*command, "--steps", 5)
