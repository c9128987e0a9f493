"""Feed tracker_node at 30 Hz from this process, and report what comes back.

Run from the checkout: python -m benchmarks.node [WIDTH HEIGHT]
"""

import os
import re
import signal
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import rclpy
from adnet_ros.msg import TrackArray
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from adnet_ros.io.scene import SceneSource
from adnet_ros.io.stamps import stamp_of
from adnet_ros.nodes.context import ros_context
from adnet_ros.nodes.conversions import image_message
from adnet_ros.nodes.demo import node_process

RATE, FRAMES = 30, 900


def main(width: int, height: int) -> None:
    cv2.setNumThreads(1)
    scene = SceneSource()
    images = [cv2.resize(scene.render(index), (width, height)) for index in range(scene.count)]
    box = scene.box(0) * np.tile([width / 640, height / 480], 2)
    node = rclpy.create_node("feeder", namespace=f"/benchmark_{os.getpid()}")
    publisher, latencies = node.create_publisher(Image, "image", 5), []

    def on_tracks(message: TrackArray) -> None:
        latencies.append((time.time_ns() - stamp_of(message.header.stamp)) / 1e6)

    def play(index: int) -> None:
        due = time.monotonic() + 1 / RATE
        message = image_message(images[index % len(images)], Header())
        message.header.stamp = node.get_clock().now().to_msg()
        publisher.publish(message)
        while (wait := due - time.monotonic()) > 0:
            rclpy.spin_once(node, timeout_sec=wait)

    node.create_subscription(TrackArray, "tracks", on_tracks, 100)
    arguments, began = ["-r", f"__ns:={node.get_namespace()}"], time.monotonic()
    with node_process("tracker_node", arguments, {"initial_box": box.tolist()}) as process:
        while not latencies:
            play(0)
        print(f"Process start to first box: {time.monotonic() - began:.1f} s")
        for _ in range(10):
            play(0)
        latencies.clear()
        for index in range(FRAMES):
            play(index)
        peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]
        process.send_signal(signal.SIGINT)
        print(f"Answered: {len(latencies)} of {FRAMES}")
        print(
            "Publish to result, p50 and p99: {:.1f}, {:.1f} ms".format(
                *np.percentile(latencies, [50, 99])
            )
        )
        print(
            f"Peak memory: {int(peak) * 1024 / 1e6:.0f} MB; exit status on Ctrl-C: {process.wait()}"
        )


if __name__ == "__main__":
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    with ros_context([]):
        main(*map(int, sys.argv[1:] or (640, 480)))
