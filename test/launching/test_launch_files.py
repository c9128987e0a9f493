"""The launch files under the real `launch`. `colcon test` runs this; without `launch` it skips."""

import array
import os
import time
import unittest

import numpy as np
import pytest

launch_testing = pytest.importorskip("launch_testing")

import rclpy
from adnet_ros.msg import Track, TrackArray
from ament_index_python.packages import get_package_share_path
from geometry_msgs.msg import TwistStamped
from launch.actions import GroupAction, IncludeLaunchDescription
from launch.launch_description import LaunchDescription
from launch_testing.actions import ReadyToTest
from launch_testing.asserts import assertExitCodes
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from std_srvs.srv import SetBool
from vision_msgs.msg import Detection2D, Detection2DArray

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
NAMESPACE = f"/launch_test_{os.getpid()}"
BOX = "[130, 80, 60, 80]"
ARGUMENTS = {
    "track": {"initial_box": BOX},
    "refine": {"detections": "people"},
    "follow": {"initial_box": BOX, "camera_mount": "[0, 0, 0.6, 0, 0, 0]", "depth": "range"},
}


@pytest.mark.launch_test
@launch_testing.parametrize("name", list(ARGUMENTS))
def generate_test_description(name):
    file = get_package_share_path("adnet_ros") / f"launch/{name}.launch.py"
    arguments = ARGUMENTS[name] | {"namespace": f"{NAMESPACE}/{name}", "image": "eye"}
    included = IncludeLaunchDescription(str(file), launch_arguments=arguments.items())
    return LaunchDescription([GroupAction([included]), ReadyToTest()])


def image(pixels, encoding):
    data = array.array("B", pixels.tobytes())
    return Image(height=240, width=320, encoding=encoding, step=len(data) // 240, data=data)


class TestResults(unittest.TestCase):
    def test_inputs_give_results(self, name):
        rclpy.init()
        self.addCleanup(rclpy.shutdown)
        node = rclpy.create_node("robot", namespace=f"{NAMESPACE}/{name}")
        self.addCleanup(node.destroy_node)
        picture = np.full((240, 320, 3), 120, np.uint8)
        tiles = np.random.default_rng(0).integers(0, 256, (4, 3, 3))
        picture[80:160, 130:190] = tiles.repeat(20, 0).repeat(20, 1)
        matrix = [300.0, 0.0, 160.0, 0.0, 300.0, 120.0, 0.0, 0.0, 1.0]
        inputs = {
            "eye": image(picture, "bgr8"),
            "range": image(np.full((240, 320), 3000, np.uint16), "16UC1"),
            "camera_info": CameraInfo(width=320, height=240, k=matrix),
            "people": Detection2DArray(detections=[Detection2D(id="7")]),
        }
        publishers = {t: node.create_publisher(type(each), t, 5) for t, each in inputs.items()}
        kind, topic, is_right = {
            "track": (TrackArray, "tracks", lambda m: m.tracks[0].state == Track.TRACKING),
            "refine": (Detection2DArray, "refined_detections", lambda m: m.detections[0].id == "7"),
            "follow": (TwistStamped, "cmd_vel_follow", lambda m: m.twist.linear.x > 0),
        }[name]
        results, deadline = [], time.monotonic() + 60
        node.create_subscription(kind, topic, results.append, 10)
        enable = node.create_client(SetBool, "follower_node/enable")
        while not any(map(is_right, results)):
            self.assertLess(time.monotonic(), deadline, f"nothing right came on {topic}")
            header = Header(stamp=node.get_clock().now().to_msg(), frame_id="optical")
            for each, message in inputs.items():
                message.header = header
                publishers[each].publish(message)
            if enable.service_is_ready():
                enable.call_async(SetBool.Request(data=True))
            for _ in range(5):
                rclpy.spin_once(node, timeout_sec=0.01)


@launch_testing.post_shutdown_test()
class TestExit(unittest.TestCase):
    def test_every_node_exits_cleanly(self, proc_info):
        assertExitCodes(proc_info)
