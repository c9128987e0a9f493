"""A camera and a tracker in network namespaces of their own, joined by a link that can be cut."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

pytest.importorskip("rclpy")

from support import wait_until, write_frames

from adnet_ros.nodes.processes import node_command

LISTENER = """
import rclpy
from adnet_ros.msg import TrackArray
from adnet_ros.nodes.context import ros_context
with ros_context([]):
    node = rclpy.create_node("listener")
    show = lambda message: print([track.state for track in message.tracks], flush=True)
    node.create_subscription(TrackArray, "tracks", show, 10)
    rclpy.spin(node)
"""
# The namespaces reach nothing but each other. They share /dev/shm, which real hosts would not.
ENVIRONMENT = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}


class Hosts:
    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        self.camera, self.robot = (f"adnet-{name}-{os.getpid()}" for name in ("camera", "robot"))
        for host in (self.camera, self.robot):
            if not shutil.which("ip") or subprocess.call(["ip", "netns", "add", host]):
                pytest.skip("needs iproute2, and the right to make network namespaces")
            stack.callback(subprocess.call, ["ip", "netns", "delete", host])
        self.ip(self.camera, f"link add wire type veth peer name wire netns {self.robot}")
        for number, host in enumerate((self.camera, self.robot), 1):
            self.ip(host, f"address add 192.0.2.{number}/24 dev wire")
            self.ip(host, "link set lo up")
            self.ip(host, "link set wire up")
            self.ip(host, "route add default dev wire")

    def ip(self, host, command):
        subprocess.check_call(["ip", "-n", host, *command.split()])

    def run(self, host, name, command):
        log = self.stack.enter_context((self.folder / name).open("w"))
        command, environment = ["ip", "netns", "exec", host, *command], os.environ | ENVIRONMENT
        process = self.stack.enter_context(
            subprocess.Popen(command, stdout=log, stderr=log, env=environment)
        )
        self.stack.callback(process.kill)
        return process

    def log(self, name):
        return (self.folder / name).read_text()

    def await_states(self, states):
        seen = len(self.log("listener"))
        wait_until(lambda: self.log("listener")[seen:].count(f"{states}\n") > 10)


@pytest.mark.slow
def test_tracking_resumes_after_a_partition_and_after_restarts(tmp_path, images, boxes):
    source = str(write_frames(tmp_path / "frames", images[:4]))
    link = {"image_transport": "compressed"}
    camera_command = node_command("camera_node", [], link | {"source": source, "loop": True})
    with ExitStack() as stack:
        hosts = Hosts(tmp_path, stack)
        hosts.run(hosts.robot, "listener", [sys.executable, "-c", LISTENER])
        camera = hosts.run(hosts.camera, "camera", camera_command)
        start = node_command("tracker_node", [], link | {"initial_box": boxes[0].tolist()})
        tracker = hosts.run(hosts.robot, "tracker", start)
        hosts.await_states([0])

        hosts.ip(hosts.camera, "link set wire down")
        wait_until(lambda: "Check the camera and the network" in hosts.log("tracker"))  # after 5 s
        hosts.ip(hosts.camera, "link set wire up")
        hosts.await_states([0])
        assert "Frames arrive after" in hosts.log("tracker")

        camera.kill()
        time.sleep(0.5)
        hosts.run(hosts.camera, "camera", camera_command)
        wait_until(lambda: "has restarted" in hosts.log("tracker"))
        hosts.await_states([0])

        tracker.kill()
        hosts.run(hosts.robot, "tracker", node_command("tracker_node", [], link))
        hosts.await_states([])
        assert "There is no target" in hosts.log("tracker") and "/start" in hosts.log("tracker")
