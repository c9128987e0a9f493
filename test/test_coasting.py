"""Frames that skip the network, because the target's pixels have only shifted."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adnet_ros.core.boxes import Box, iou
from adnet_ros.core.onnx_runtime import OnnxRuntime
from adnet_ros.tracker import State, Tracker
from adnet_ros.tracker.coasting import Snapshot

shares = st.floats(-0.15, 0.15)  # of the box


def shifted(image, x, y):
    return cv2.warpAffine(image, np.array([[1.0, 0, x], [0, 1, y]]), image.shape[1::-1])


@pytest.fixture
def looks(monkeypatch):
    """The network's runs, as they happen."""
    runs, run = [], OnnxRuntime.run

    def counted(self, method, *inputs):
        runs.append(method)
        return run(self, method, *inputs)

    monkeypatch.setattr(OnnxRuntime, "run", counted)
    return runs


@given(across=shares, down=shares)
def test_a_snapshot_follows_a_shift_to_a_fraction_of_its_pixels(scene, across, down):
    image, box = cv2.blur(scene.render(0), (5, 5)), Box.of(scene.box(0))
    x, y = across * box.w, down * box.h
    followed = Snapshot(image, box, box).follow(shifted(image, x, y))
    assert iou(np.array(followed), np.add(box, (x, y, 0, 0))) > 0.95


def test_a_snapshot_follows_steady_motion_beyond_its_reach(images, boxes):
    box = Box.of(boxes[0])
    snapshot = Snapshot(images[0], box, box._replace(x=box.x - 50))
    assert snapshot.follow(shifted(images[0], 52, 0)).x == pytest.approx(box.x + 52, abs=1)
    assert snapshot.follow(shifted(images[0], 104, 0)).x == pytest.approx(box.x + 104, abs=1)
    assert snapshot.follow(shifted(images[0], 104, 0)) is None


def test_a_snapshot_of_a_blank_box_follows_nothing():
    blank, box = np.zeros((48, 64), np.uint8), Box(10, 10, 20, 20)
    assert Snapshot(blank, box, box).follow(blank) is None


def test_a_snapshot_does_not_slide_along_a_pole():
    pole, box = np.full((200, 200), 60), Box(80, 80, 40, 40)
    pole[:, 90:110] = 200
    first, *later = (pole + np.random.default_rng(0).normal(0, 4, (20, 200, 200))).astype(np.uint8)
    assert all(Snapshot(first, box, box).follow(image) is None for image in later)


@pytest.mark.parametrize("limit", [0, 1, 3])
def test_the_network_looks_again_after_the_limit(images, boxes, tmp_path, looks, limit):
    (tmp_path / "limit.yaml").write_text(f"coast_frames: {limit}")
    tracker = Tracker(tmp_path / "limit.yaml", device="cpu")
    tracker.init(images[0], boxes[0])
    for frame in range(12):
        looks.clear()
        track = tracker.update(shifted(images[0], 2 * frame, 0))
        assert bool(looks) == (frame % (limit + 1) == 0)
        assert track.state is State.TRACKING
        assert iou(np.array(track.box), np.add(boxes[0], (2 * frame, 0, 0, 0))) > 0.8


@pytest.mark.parametrize("frames_before", [1, 2, 3])
def test_a_target_that_vanishes_between_looks_is_reported_at_once(images, boxes, frames_before):
    x, y, width, height = boxes[0].astype(int)
    hidden = images[0].copy()
    hidden[y : y + height, x : x + width] = images[0][-height:, -width:]
    tracker = Tracker()
    tracker.init(images[0], boxes[0])
    for _ in range(frames_before):
        tracker.update(images[0])
    assert tracker.update(hidden).state is not State.TRACKING
