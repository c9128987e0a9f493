import re
import signal

import numpy as np
import pytest

pytest.importorskip("rclpy")

from adnet_ros.msg import TrackArray
from geometry_msgs.msg import Point, PoseStamped, Twist, TwistStamped, Vector3Stamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from ros_support import header_at
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import UInt32
from std_srvs.srv import SetBool
from support import adnet

from adnet_ros.io.messages import track_array
from adnet_ros.nodes.conversions import image_message, message_class
from adnet_ros.tracker import State, Track

BOX = (370, 140, 100, 200)  # 100 pixels right of the middle
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
MOUNT = [0.0] * 6


def camera_info(width, height, focal, middle_x):
    matrix = [focal, 0, middle_x - 0.5, 0, focal, height / 2 - 0.5, 0, 0, 1]
    return CameraInfo(header=header_at(0), width=width, height=height, k=list(map(float, matrix)))


class Sensor:
    """Its camera info is sent once, before the locator starts."""

    def __init__(self, rig, **parameters):
        self.rig, self.index = rig, 0
        self.info, self.depth_info = (
            rig.node.create_publisher(CameraInfo, name, LATCHED)
            for name in ("camera_info", "depth_camera_info")
        )
        self.info.publish(camera_info(640, 480, 500, 320))
        self.depths = rig.node.create_publisher(Image, "depth", 5)
        self.tracks = rig.node.create_publisher(TrackArray, "tracks", 5)
        self.bearings = rig.listen(Vector3Stamped, "target_bearing")
        self.poses, self.ids = (
            rig.listen(PoseStamped, "target_pose"),
            rig.listen(UInt32, "target_id"),
        )
        rig.start("locator_node", **parameters)

    def send(self, depth=None, states=None, lag=0, frame="optical"):
        self.index += 1
        states = {1: State.TRACKING} if states is None else states
        tracks = {number: Track.of(BOX, 0.9, state) for number, state in states.items()}
        image, header = np.empty((480, 640)), header_at(self.index)
        self.tracks.publish(track_array(message_class, image, header, tracks, {}))
        if depth is not None:
            header = header_at(self.index - lag)
            header.frame_id = frame
            self.depths.publish(image_message(depth, header))

    def pose(self, *arguments, **options):
        self.rig.wait(0.3)
        self.poses.clear()
        self.rig.repeat(lambda: self.send(*arguments, **options), lambda: self.poses)
        position = self.poses[-1].pose.position
        return position.x, position.y, position.z

    def refuses(self, cause, *arguments, **options):
        self.rig.wait(0.3)
        self.poses.clear()
        self.bearings.clear()
        self.index += 9  # past the depth that was sent before
        self.rig.repeat(
            lambda: self.send(*arguments, **options),
            lambda: cause in self.rig.log("locator_node") and self.bearings,
        )
        return not self.poses


def test_bearing_and_pose_from_any_aligned_depth(rig):
    sensor, metres = Sensor(rig), np.full((480, 640), 2, np.float32)
    assert sensor.refuses("No depth has come")
    bearing = sensor.bearings[-1].vector
    assert (bearing.x, bearing.y, bearing.z) == pytest.approx(np.array([1, 0, 5]) / 26**0.5)
    assert sensor.refuses("align_depth", metres, frame="depth_optical")
    for depth in (metres, (metres * 1000).astype(np.uint16)):
        assert sensor.pose(depth) == pytest.approx((0.4, 0, 2))
    assert sensor.poses[-1].header.frame_id == "optical"
    assert sensor.refuses("stamped within", metres, lag=-60)

    cropped = np.full((200, 200), 9, np.float32)
    cropped[50:150, 25:75] = 2.2
    assert sensor.refuses("depth_camera_info", cropped)
    sensor.depth_info.publish(camera_info(200, 200, 250, 0))
    assert sensor.pose(cropped)[2] == pytest.approx(2.2)


def test_the_pose_never_passes_to_another_target(rig):
    sensor = Sensor(rig, target_height=1.6)
    assert sensor.pose(states={1: State.TRACKING, 2: State.TRACKING}) == pytest.approx((0.8, 0, 4))
    last_located = sensor.index
    for states in ({1: State.UNCERTAIN}, {1: State.LOST}, {}):
        sensor.send(states=states | {2: State.TRACKING})
        rig.wait(0.05)
    unwanted = [header_at(index) for index in range(last_located + 1, sensor.index + 1)]
    heard = list(sensor.poses)
    sensor.pose(states={3: State.TRACKING})
    assert not any(message.header in unwanted for message in heard + sensor.bearings)
    assert sensor.ids[-1].data == 3 and 2 not in [message.data for message in sensor.ids]


class Base:
    def __init__(self, rig, kind=TwistStamped, **parameters):
        self.rig, self.commands = rig, rig.listen(kind, "cmd_vel_follow")
        self.poses = rig.node.create_publisher(PoseStamped, "target_pose", 5)
        self.ids = rig.node.create_publisher(UInt32, "target_id", 5)
        self.process = rig.start("follower_node", **parameters)

    def enable(self, wanted=True):
        return self.rig.call(SetBool, "follower_node/enable", data=wanted)

    def see(self, stamp=None):
        pose = PoseStamped()
        pose.header.stamp = stamp or self.rig.node.get_clock().now().to_msg()
        pose.pose.position = Point(z=4.0)
        self.poses.publish(pose)

    def speeds(self):
        return [getattr(command, "twist", command).linear.x for command in self.commands]

    def drive(self):
        self.commands.clear()
        assert self.enable().success
        self.rig.repeat(self.see, lambda: self.commands and self.speeds()[-1] > 0.2)

    def stops(self, meanwhile=lambda: None):
        self.rig.repeat(meanwhile, lambda: self.speeds()[-3:] == [0] * 3)
        self.rig.wait(0.4)
        count = len(self.commands)
        for _ in range(6):
            meanwhile()
            self.rig.wait(0.05)
        return len(self.commands) == count and self.speeds()[-1] == 0


def test_it_is_silent_until_enabled_and_stops_for_each_reason(rig):
    base = Base(rig, camera_mount=MOUNT, disarm_after=60)
    rig.until(lambda: base.poses.get_subscription_count() and base.ids.get_subscription_count())
    for _ in range(10):
        base.see()
        rig.wait(0.03)
    assert not base.commands
    base.drive()
    assert base.commands[-1].header.frame_id == "base_link" and base.stops()
    base.drive()
    assert base.stops(lambda: base.see(header_at(0).stamp)) and "use_sim_time" in rig.log(
        "follower_node"
    )
    base.drive()
    base.ids.publish(UInt32(data=2))
    assert base.stops(base.see) and "new target" in rig.log("follower_node")
    base.drive()
    assert base.enable(False).success and base.stops(base.see)
    base.drive()
    assert rig.change("deactivate", "follower_node") and base.stops(base.see)
    assert not base.enable().success and rig.change("activate", "follower_node")
    assert base.stops(base.see)


def test_sigterm_while_driving_ends_with_zeros(rig):
    base = Base(rig, Twist, camera_mount=MOUNT, stamped=False, timeout=5, disarm_after=60)
    base.drive()
    base.process.send_signal(signal.SIGTERM)
    assert base.stops() and base.process.wait(30) == 0


def test_a_missing_mount_and_a_base_of_another_type_are_named(rig):
    base = Base(rig, Twist)
    response = base.enable()
    assert not response.success and "camera_mount" in response.message
    both = "read as geometry_msgs/msg/Twist, but we send geometry_msgs/msg/TwistStamped"
    rig.until(lambda: both in rig.log("follower_node"))


@pytest.mark.slow
def test_the_simulated_robot_follows_past_the_look_alike_and_the_occluder(tmp_path):
    printed = adnet("demo", "--follow", "--end", 48, cwd=tmp_path).stdout
    error, seconds = re.search(r"([\d.]+) m once settled \((\d+) s", printed).groups()
    assert float(error) < 0.3 and int(seconds) > 20 and "wrong object: 0\n" in printed
    assert float(re.search(r"standing for ([\d.]+)", printed)[1]) < 4
