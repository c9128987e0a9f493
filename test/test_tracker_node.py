import array
import signal

import cv2
import numpy as np
import pytest

pytest.importorskip("rclpy")

from adnet_ros.msg import Box, Track, TrackArray
from adnet_ros.srv import StartTrack, StopTrack
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.qos import ReliabilityPolicy, qos_profile_sensor_data
from ros_support import header_at
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage, Image
from vision_msgs.msg import Detection2DArray

from adnet_ros.core.boxes import iou
from adnet_ros.io.messages import box_in, detection_array
from adnet_ros.nodes.conversions import image_message, jpeg_message, message_class
from adnet_ros.tracker import Tracker


class Camera:
    def __init__(self, rig, images, qos=5, kind=Image, topic="image"):
        self.rig, self.images = rig, images
        self.publisher = rig.node.create_publisher(kind, topic, qos)
        self.answers = rig.listen(TrackArray, "tracks")

    def message(self, index):
        return image_message(self.images[index], header_at(index))

    def connect(self, message=None):
        """Repeat a frame until it is answered: discovery takes a moment in each direction."""
        self.answers.clear()
        self.rig.until(self.publisher.get_subscription_count)
        first = message or self.message(0)
        self.rig.repeat(lambda: self.publisher.publish(first), lambda: self.answers, 2)
        return self.answers[-1]

    def send(self, index):
        self.answers.clear()
        self.publisher.publish(self.message(index))
        self.rig.until(lambda: self.answers and self.answers[-1].header == header_at(index))
        return self.answers[-1]


def start(rig, box=(0, 0, 0, 0), **fields):
    x, y, width, height = map(float, box)
    box = Box(x=x, y=y, width=width, height=height)
    return rig.call(StartTrack, "tracker_node/start", box=box, **fields)


def overlap(answer, box):
    return iou(box_in(answer.tracks[-1].box), box)


def test_the_node_gives_the_boxes_that_the_library_gives(rig, images, boxes):
    rig.start("tracker_node")
    camera, found = Camera(rig, images), rig.listen(Detection2DArray, "tracked_detections")
    assert camera.connect().tracks == []
    assert start(rig, boxes[0]).id == 1
    tracker = Tracker()
    tracker.init(images[0], boxes[0])
    for index in range(1, 30):
        answer, wanted = camera.send(index), tracker.update(images[index])
        assert box_in(answer.tracks[0].box).tolist() == np.float32(wanted.box).tolist()
    assert (answer.image_width, answer.image_height, answer.tracks[0].state) == (
        640,
        480,
        Track.TRACKING,
    )
    rig.until(lambda: found and found[-1].header == header_at(29))
    assert found[-1].detections[0].bbox.size_x == wanted.box.w
    assert "Running on" in rig.log()

    camera.images = [np.zeros_like(images[0])] * 40
    assert [camera.send(index) for index in range(30, 35)][-1].tracks[0].state == Track.LOST
    rig.until(lambda: found[-1].header == header_at(34))
    assert found[-1].detections == []


def test_bad_frames_and_requests_are_refused_and_the_track_goes_on(rig, images, boxes):
    rig.start("tracker_node", initial_box=boxes[0].astype(int).tolist())
    camera = Camera(rig, images)
    assert "No frame has arrived" in start(rig, boxes[0]).message
    camera.connect()
    for change in ({"encoding": "rainbow7"}, {"data": array.array("B", b"short")}, {"width": 0}):
        bad = camera.message(1)
        setattr(bad, *next(iter(change.items())))
        camera.publisher.publish(bad)
        rig.until(lambda: "Refused a frame (1 so far)" in rig.log())
        camera.send(1)
    assert "rainbow7" in rig.log()
    for response, cause in [
        (start(rig), "positive width"),
        (start(rig, (np.nan, 0, 9, 9)), "finite"),
        (start(rig, (900, 0, 9, 9)), "outside"),
        (start(rig, boxes[0], stamp=header_at(999).stamp), "No frame has stamp"),
        (start(rig, class_id="cat"), "Detection2DArray"),
        (rig.call(StopTrack, "tracker_node/stop", id=9), "No target has id 9"),
    ]:
        assert not response.success and cause in response.message
    assert overlap(camera.send(2), boxes[2]) > 0.8


def test_starting_on_an_old_frame_from_a_detection_and_stopping(rig, images, boxes):
    rig.start("tracker_node")
    camera = Camera(rig, images)
    detector = rig.node.create_publisher(Detection2DArray, "detections", 1)
    camera.connect()
    for index in range(1, 29):
        camera.send(index)
    assert start(rig, boxes[0], stamp=header_at(0).stamp).success
    seen = {7: Tracker().init(images[10], boxes[10])}
    detector.publish(detection_array(message_class, header_at(10), seen, {7: "cat"}))
    rig.until(lambda: start(rig, class_id="cat", keep_others=True).success)
    tracks = camera.send(29).tracks
    assert [(track.id, track.label) for track in tracks] == [(1, ""), (2, "cat")]
    assert all(iou(box_in(track.box), boxes[29]) > 0.7 for track in tracks)
    assert start(rig, boxes[29]).id == 3
    assert [track.id for track in camera.send(28).tracks] == [3]
    assert rig.call(StopTrack, "tracker_node/stop").success and camera.send(29).tracks == []


def test_only_the_newest_frame_is_worked_on(rig, images):
    process = rig.start("tracker_node")
    camera = Camera(rig, [image[:60, :80] for image in images], qos=30)
    camera.connect()
    camera.answers.clear()
    process.send_signal(signal.SIGSTOP)
    for index in range(1, 30):
        camera.publisher.publish(camera.message(index))
    process.send_signal(signal.SIGCONT)
    rig.until(lambda: camera.answers and camera.answers[-1].header == header_at(29))
    assert len(camera.answers) < 15


@pytest.mark.parametrize("qos", [5, qos_profile_sensor_data], ids=["reliable", "best effort"])
@pytest.mark.parametrize("camera_first", [True, False])
def test_frames_arrive_from_any_camera_in_any_order(rig, images, qos, camera_first):
    camera = Camera(rig, images, qos) if camera_first else None
    rig.start("tracker_node")
    assert rig.state() == "active"
    assert (camera or Camera(rig, images, qos)).connect().header == header_at(0)


def test_compressed_transport_follows_the_remap(rig, images, boxes):
    rig.start(
        "tracker_node",
        "-r",
        "image:=eye",
        image_transport="compressed",
        initial_box=boxes[0].tolist(),
    )
    jpeg = array.array("B", cv2.imencode(".jpg", images[0])[1].tobytes())
    camera = Camera(rig, images, kind=CompressedImage, topic="eye/compressed")
    assert overlap(camera.connect(CompressedImage(format="jpeg", data=jpeg)), boxes[0]) > 0.9


@pytest.mark.slow
def test_the_node_runs_the_papers_network(rig, images, boxes):
    pytest.importorskip("torch")
    rig.start("tracker_node", profile="paper_fast", initial_box=boxes[0].tolist())
    camera = Camera(rig, images)
    camera.connect()
    assert overlap([camera.send(index) for index in range(1, 10)][-1], boxes[9]) > 0.7


def test_silence_is_explained(rig, images):
    Camera(rig, images, topic="elsewhere")
    rig.start("tracker_node")
    rig.until(lambda: f"No frames on {rig.namespace}/image" in rig.log())
    assert f"{rig.namespace}/elsewhere" in rig.log()


def test_a_manager_that_configures_an_active_node_does_not_end_it(rig):
    rig.start("tracker_node")
    client = rig.node.create_client(ChangeState, "tracker_node/change_state")
    rig.until(client.service_is_ready)
    client.call_async(
        ChangeState.Request(transition=Transition(id=Transition.TRANSITION_CONFIGURE))
    )
    rig.until(lambda: "ERROR" in rig.log())
    assert rig.state() == "active"


def test_every_lifecycle_transition(rig, images, boxes):
    rig.start("tracker_node", autostart=False, initial_box=boxes[0].tolist())
    camera = Camera(rig, images)
    assert rig.state() == "unconfigured" and "not active" in start(rig, boxes[0]).message
    for _ in range(2):
        assert rig.change("configure") and rig.change("activate")
        assert overlap(camera.connect(), boxes[0]) > 0.9
        assert not rig.change("cleanup") and rig.state() == "active"
        assert rig.change("deactivate")
        rig.until(lambda: not camera.publisher.get_subscription_count())
        assert rig.change("cleanup")
    assert rig.change("shutdown") and rig.state() == "finalized"


@pytest.mark.parametrize(
    ("parameters", "cause", "remedy"),
    [
        ({"profil": "default"}, "did you mean profile", ("profile", "default")),
        ({"threads": 0}, "range: 1 to 64", ("threads", 1)),
        ({"profile": "missing.yaml"}, "neither a file", ("profile", "default")),
    ],
)
def test_a_bad_setting_is_named_and_can_be_corrected(rig, parameters, cause, remedy):
    rig.start("tracker_node", **parameters)
    assert rig.state() == "unconfigured" and cause in rig.log()
    assert rig.set(*remedy).successful and rig.change("configure")


def test_parameters_set_while_running(rig, images, boxes):
    rig.start("tracker_node", initial_box=[900, 900, 10, 10])
    camera = Camera(rig, images)
    assert camera.connect().tracks == [] and "outside the 640x480" in rig.log()
    assert "positive width" in rig.set("initial_box", [1, 2, 3]).reason
    assert "unconfigured" in rig.set("threads", 2).reason
    assert rig.set("initial_box", boxes[1].tolist()).successful
    assert overlap(camera.send(1), boxes[1]) == 1


def test_stamps_that_jump_back_or_are_zero_change_nothing(rig, images, boxes):
    rig.start("tracker_node", initial_box=boxes[0].tolist())
    camera = Camera(rig, images)
    camera.connect()
    for index in range(1, 13):
        message = camera.message(index)
        message.header = header_at(index % 4)
        if index > 8:
            message.header.stamp.sec = message.header.stamp.nanosec = 0
        assert overlap(camera.connect(message), boxes[index]) > 0.75
        if index == 5:
            assert "No frame has stamp" in start(rig, boxes[5], stamp=header_at(9).stamp).message
    assert start(rig, boxes[12]).success


def test_diagnostics_give_rate_latency_in_sim_time_drops_and_state(rig, images, boxes):
    remaps = ("-r", "/diagnostics:=diagnostics", "-r", "/clock:=clock")
    rig.start("tracker_node", *remaps, initial_box=boxes[0].tolist(), use_sim_time=True)
    camera, reports = Camera(rig, images), rig.listen(DiagnosticArray, "diagnostics")
    clock, bad = rig.node.create_publisher(Clock, "clock", 1), camera.message(0)
    bad.encoding = "rainbow7"
    camera.connect()
    rig.repeat(lambda: camera.publisher.publish(bad), lambda: "Refused" in rig.log(), 1)

    def newest():
        return {entry.key: entry.value for entry in reports[-1].status[0].values} if reports else {}

    rig.repeat(
        lambda: (clock.publish(Clock(clock=header_at(3).stamp)), camera.send(0)),
        lambda: newest().get("latency (ms)") == "100.0",
    )
    assert newest()["state"] == "1 TRACKING" and int(newest()["drops"]) >= 1
    assert float(newest()["rate (Hz)"]) > 0
    rig.until(lambda: "No frames on" in reports[-1].status[0].message)


def test_qos_can_be_overridden(rig, images):
    overrides = {
        f"qos_overrides.{rig.namespace}/{end}.reliability": "best_effort"
        for end in ("image.subscription", "tracks.publisher")
    }
    rig.start("tracker_node", **overrides)
    rig.node.create_publisher(Image, "image", 5)
    for look, topic in (
        (rig.node.get_subscriptions_info_by_topic, "image"),
        (rig.node.get_publishers_info_by_topic, "tracks"),
    ):
        (end,) = rig.until(lambda look=look, topic=topic: look(f"{rig.namespace}/{topic}"))
        assert end.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT


@pytest.mark.slow
def test_heavy_loss_is_diagnosed(rig, images):
    process = rig.start("tracker_node")
    camera = Camera(rig, [image[:60, :80] for image in images], qos_profile_sensor_data)
    camera.connect()

    def lose_most():
        process.send_signal(signal.SIGSTOP)
        for index in range(10):
            camera.publisher.publish(camera.message(index))
        process.send_signal(signal.SIGCONT)

    rig.repeat(lose_most, lambda: "were lost on the way" in rig.log(), 0.3)
    assert "fastdds_shm.xml" in rig.log()


def test_detections_lead_it_back_to_a_lost_target(rig, images, boxes):
    x, y, width, height = boxes[0].astype(int)
    target = cv2.resize(images[0][y : y + height, x : x + width], (24, 24))
    first, back = np.full((2, 2160, 3840), 128, np.uint8)
    first[10:34, 10:34] = back[2100:2124, 3800:3824] = target[..., 1]
    rig.start("tracker_node", image_transport="compressed", initial_box=[10, 10, 24, 24])
    camera = Camera(rig, [], kind=CompressedImage, topic="image/compressed")
    detector = rig.node.create_publisher(Detection2DArray, "detections", 1)
    camera.connect(jpeg_message(first, header_at(0)))
    moved = jpeg_message(back, header_at(1))
    assert [camera.connect(moved) for _ in range(14)][-1].tracks[0].state == Track.LOST
    seen = {1: Tracker().init(back, (3800, 2100, 24, 24))}
    for _ in range(6):
        detector.publish(detection_array(message_class, header_at(1), seen, {}))
        answer = camera.connect(moved)
    assert answer.tracks[0].state == Track.TRACKING and answer.tracks[0].box.x > 3790
