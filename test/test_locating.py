import array
import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import compressed_image, raw_image

from adnet_ros.following.camera import Camera
from adnet_ros.following.choice import TargetChoice
from adnet_ros.following.ranging import range_from_depth, range_from_height
from adnet_ros.io.bags import Bag
from adnet_ros.io.depth import depth_in_metres

BOX = np.array([200.0, 100, 100, 300])
K = np.array([[500, 0, 319.5], [0, 500, 239.5], [0, 0, 1]])


def info(**changes):
    roi = SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0)
    fields = {"width": 640, "height": 480, "k": K.ravel(), "p": np.c_[K * 0.9, np.zeros(3)].ravel()}
    fields |= {"d": array.array("d"), "distortion_model": "", "binning_x": 0, "binning_y": 0}
    return SimpleNamespace(**fields | {"roi": roi} | changes)


def wall(metres=6.0, **patches):
    depth = np.full((480, 640), metres, np.float32)
    for value, (left, right, top, bottom) in patches.values():
        depth[top:bottom, left:right] = value
    return depth


BODY = (2, (200, 300, 100, 400))


@given(st.floats(-0.4, 0.4), st.floats(-0.3, 0.3), st.sampled_from(["plumb_bob", "equidistant"]))
def test_a_ray_leads_back_to_the_point_that_opencv_projected(x, y, model):
    distortion, project = np.array([-0.1, 0.02, 0.001, 0.002]), cv2.projectPoints
    project = cv2.fisheye.projectPoints if model == "equidistant" else project
    pixel = project(np.array([[[x, y, 1]]]), np.zeros(3), np.zeros(3), K, distortion)[0][0] + 0.5
    camera = Camera.of(info(d=distortion, distortion_model=model), (640, 480), False)
    np.testing.assert_allclose(camera.rays(pixel), [[x, y, 1]], atol=1e-4)


def test_scaled_binned_cropped_and_rectified_images():
    full = Camera.of(info(), (640, 480), False)
    roi = SimpleNamespace(x_offset=100, y_offset=40, width=400, height=400)
    part = Camera.of(info(roi=roi, binning_x=2, binning_y=2), (200, 200), False)
    np.testing.assert_allclose(full.box_in(part, BOX), [50, 30, 50, 150])
    np.testing.assert_allclose(full.box_in(Camera.of(info(), (320, 240), False), BOX), BOX / 2)
    assert Camera.of(info(d=[1.0], distortion_model="odd"), (640, 480), True).focal[0] == 450


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"k": np.zeros(9)}, "Calibrate"),
        ({"width": 1280, "height": 720}, "1280x720 images"),
        ({"d": [0.1] * 5, "distortion_model": "odd"}, "rectified:=true"),
    ],
)
def test_unusable_camera_info_is_refused(changes, cause):
    with pytest.raises(ValueError, match=cause):
        Camera.of(info(**changes), (640, 480), False)


def png(values, header=(0, 0, 0)):
    return (
        struct.pack("<iff", *header) + cv2.imencode(".png", values.astype(np.uint16))[1].tobytes()
    )


TWO_METRES = np.array([[2.0, 0]])


@pytest.mark.parametrize(
    "message",
    [
        raw_image((TWO_METRES * 1000).astype("<u2"), "16UC1"),
        raw_image((TWO_METRES * 1000).astype(">u2"), "16UC1"),
        raw_image(TWO_METRES.astype("<f4"), "32FC1"),
        compressed_image(png(TWO_METRES * 1000), "16UC1; compressedDepth"),
        compressed_image(png(TWO_METRES * 1000), "16UC1; compressedDepth png"),
        compressed_image(png(TWO_METRES * 2000, (0, 10000, -1000)), "32FC1; compressedDepth"),
    ],
)
def test_the_encoding_decides_the_unit(message):
    np.testing.assert_allclose(depth_in_metres(message), TWO_METRES, rtol=1e-6)


def test_what_is_not_depth_is_refused():
    for message, cause in (
        (raw_image(np.zeros((2, 2, 3), np.uint8)), "16UC1"),
        (compressed_image(b"", "16UC1; compressedDepth rvl"), "png"),
        (compressed_image(b"short", "16UC1; compressedDepth"), "not a JPEG"),
    ):
        with pytest.raises(ValueError, match=cause):
            depth_in_metres(message)


def test_a_real_cameras_compressed_depth(data):
    (path,) = (data / "bags").glob("*[dD]epth*")
    bag = Bag(path)
    topic = next(t for t in bag.types if t.endswith("compressedDepth"))
    (metres,) = [depth_in_metres(read()) for _, read in bag.records(topic)]
    assert 0.2 < np.median(metres[metres > 0]) < 20


@pytest.mark.parametrize(
    "depth",
    [
        wall(2),
        wall(body=BODY),
        wall(body=BODY, hole=(0, (220, 280, 160, 340))),
        wall(2, hole=(np.nan, (220, 280, 160, 340))),
        wall(pole=(2, (244, 256, 100, 400))),
        wall(np.inf, pole=(2, (244, 256, 100, 400))),
        wall(body=BODY, specks=(0.4, (250, 254, 200, 230))),
        wall(body=BODY, floor=(1.5, (0, 640, 370, 480))),
    ],
    ids=["flat", "body", "hole", "NaN hole", "thin", "thin outdoors", "specks", "floor"],
)
def test_the_range_is_the_targets(depth):
    assert range_from_depth(depth, BOX, None) == pytest.approx(2)


@pytest.mark.parametrize("depth", [wall(0), wall(np.nan), wall(dark=(0, (214, 286, 100, 400)))])
def test_a_target_without_depth_has_no_range(depth):
    with pytest.raises(ValueError, match="no valid depth"):
        range_from_depth(depth, BOX, None)


def test_something_that_passes_in_front_is_not_the_target():
    assert range_from_depth(wall(body=BODY, post=(1, (200, 250, 0, 480))), BOX, 2.1) == 2
    with pytest.raises(ValueError, match="jumped"):
        range_from_depth(wall(1), BOX, 2.1)


def test_ranging_by_height_needs_the_whole_target():
    camera = Camera.of(info(), (640, 480), False)
    assert range_from_height(camera, BOX, 480, 1.8) == pytest.approx(3)
    for top in (0, 180):
        with pytest.raises(ValueError, match="touches"):
            range_from_height(camera, np.array([200, top, 100, 300]), 480, 1.8)


def test_the_choice_never_passes_to_a_target_that_was_there_already():
    choice = TargetChoice()
    steps = [([], None), ([1, 2], 1), ([1, 2, 3], 1), ([2, 3], None), ([2, 3], None), ([4], 4)]
    assert [(ids, (choice.update(ids, 0), choice.id)[1]) for ids, _ in steps] == steps
    assert choice.update([4, 5], 5) and not choice.update([4], 5) and choice.id is None
