import os
import re
import signal
import time
from pathlib import Path

import cv2
import numpy as np
import pytest

pytest.importorskip("rclpy")

from adnet_ros.msg import TrackArray
from ros_support import header_at
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from support import adnet, image_records, stamp_at, text_of, write_bag

from adnet_ros.io.drawing import annotate
from adnet_ros.io.messages import track_array, typestore
from adnet_ros.io.pixels import PixelDecoder
from adnet_ros.io.stamps import stamp_of
from adnet_ros.nodes import context
from adnet_ros.nodes.conversions import image_message, message_class
from adnet_ros.tracker import State, Track


def test_the_camera_plays_a_bag_with_its_stamps_and_a_clock(rig, tmp_path, images):
    bag = write_bag(tmp_path / "bag", image_records(images[:10]))
    frames, ticks = rig.listen(Image, "image"), rig.listen(Clock, "clock")
    camera = rig.start(
        "camera_node", "-r", "/clock:=clock", source=str(bag), wait_for_subscribers=1, speed=0.5
    )
    rig.until(lambda: camera.poll() == 0 and frames and frames[-1].header == header_at(9))
    frames = list({stamp_of(frame.header.stamp): frame for frame in frames}.values())
    assert [frame.header for frame in frames] == list(map(header_at, range(10)))
    assert (PixelDecoder().message(frames[9]) == images[9]).all()
    rig.until(lambda: stamp_of(ticks[-1].clock) == stamp_at(9))
    times = [stamp_of(tick.clock) for tick in ticks]
    assert times == sorted(times) and times[0] >= stamp_at(0)


def test_the_camera_loops_with_rising_stamps(rig, frames_folder):
    frames = rig.listen(Image, "image")
    rig.start("camera_node", source=str(frames_folder), loop=True, end=0.1)
    rig.until(lambda: len(frames) > 12)
    assert (np.diff([stamp_of(frame.header.stamp) for frame in frames]) > 0).all()


def test_the_camera_names_a_missing_source(rig):
    assert rig.start("camera_node", source="nowhere.mp4").wait(60) == 1
    assert "nowhere.mp4 does not exist" in rig.log("camera_node")


@pytest.mark.parametrize("delay", [0.15, 0.4, 0.8])
def test_ctrl_c_while_a_node_starts(rig, delay):
    process = rig.start("tracker_node")
    time.sleep(delay)
    handled = Path(f"/proc/{process.pid}/status")  # until Python itself is up, nothing can be
    rig.until(
        lambda: (
            int(re.search(r"SigCgt:\s*(\w+)", handled.read_text())[1], 16) >> (signal.SIGTERM - 1)
            & 1
        )
    )
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 0


def test_the_overlay_draws_each_result_on_its_own_image(rig, images, boxes):
    rig.start("overlay_node")
    pictures = rig.listen(Image, "tracks_image")
    camera, tracker = (
        rig.node.create_publisher(*topic, 5) for topic in ((Image, "image"), (TrackArray, "tracks"))
    )
    tracks = {3: Track.of(boxes[0], 0.5, State.UNCERTAIN)}

    def send_late_result():
        for index in (0, 20):
            camera.publish(image_message(images[index], header_at(index)))
            time.sleep(0.05)
        tracker.publish(track_array(message_class, images[0], header_at(0), tracks, {}))
        return pictures

    rig.until(send_late_result)
    assert pictures[0].header == header_at(0)
    assert (PixelDecoder().message(pictures[0]) == annotate(images[0], tracks)).all()


def test_what_rclpy_serialises_our_bag_definitions_read(images, boxes):
    from rclpy.serialization import serialize_message

    tracks = {3: Track.of(boxes[0], 0.5, State.LOST)}
    message = track_array(message_class, images[0], header_at(0), tracks, {3: "cat"})
    (read,) = (
        typestore().deserialize_cdr(serialize_message(message), "adnet_ros/msg/TrackArray").tracks
    )
    assert (read.id, read.label, read.state, read.box.width) == (3, "cat", read.LOST, boxes[0][2])
    assert all(getattr(read, state.name) == state.value for state in State)


def test_a_users_fast_dds_profile_is_left_in_place(monkeypatch):
    monkeypatch.setattr(context.rclpy, "init", lambda **_: None)
    monkeypatch.setattr(context.rclpy, "try_shutdown", lambda: None)
    for given, ending in (("mine.xml", "mine.xml"), ("", "fastdds_shm.xml")):
        monkeypatch.setenv(context.PROFILE_VARIABLE, given)
        with context.ros_context([]):
            assert os.environ[context.PROFILE_VARIABLE].endswith(ending)


@pytest.mark.slow
def test_the_demo_tracks_the_scene_and_saves_a_video(tmp_path):
    (tmp_path / "adnet-demo.mp4").write_text("an earlier one")
    printed = adnet("demo", cwd=tmp_path).stdout
    assert float(re.search(r"Overlap with the truth: ([\d.]+)", printed)[1]) > 0.65
    assert "fps" in printed and (tmp_path / "adnet-demo.mp4").read_text() == "an earlier one"
    assert cv2.VideoCapture(str(tmp_path / "adnet-demo-2.mp4")).read()[1].shape == (480, 640, 3)


def test_the_demo_runs_on_footage_with_an_awkward_name(tmp_path, frames_folder, boxes):
    (tmp_path / "it's: été #1").symlink_to(frames_folder)
    done = adnet(
        "demo", "it's: été #1", "--box", text_of(boxes[0]), "--video", "o.avi", cwd=tmp_path
    )
    assert "0 UNCERTAIN, 0 LOST" in done.stdout and "Overlap" not in done.stdout
    assert cv2.VideoCapture(str(tmp_path / "o.avi")).read()[0]
