"""Feed tracker_node from this process, and report what comes back.

Run from the checkout: python -m benchmarks.node [WIDTH HEIGHT] [--compressed] [--soak]
"""

import argparse
import re
import time
from pathlib import Path

import cv2
import numpy as np
import rclpy
from adnet_ros.msg import Box, TrackArray
from adnet_ros.srv import StartTrack
from std_msgs.msg import Header

from adnet_ros.io.scene import SceneSource
from adnet_ros.io.stamps import stamp_of
from adnet_ros.nodes.context import spin_for
from adnet_ros.nodes.conversions import IMAGE_MAKERS
from adnet_ros.nodes.image_input import transported
from adnet_ros.nodes.processes import NodeGroup, node_group
from adnet_ros.tracker import Tracker

RATE, FRAMES = 30, 900
SOAK_FRAMES, SOAK_RESTARTS = 100_000, 500


class Feeder:
    def __init__(self, size: tuple[int, int], transport: str) -> None:
        scene, scale = SceneSource(), np.tile(np.divide(size, (640, 480)), 2)
        self.images = [cv2.resize(scene.render(index), size) for index in range(scene.count)]
        self.boxes = [scene.box(index) * scale for index in range(scene.count)]
        self._messages = [IMAGE_MAKERS[transport](image, Header()) for image in self.images]
        self._transport, self.latencies = transport, list[float]()

    def connect(self, group: NodeGroup) -> None:
        self.node, self._pid = group.node, group.processes["tracker_node"].pid
        self._publisher = self.node.create_publisher(
            *transported(self.node, "image", self._transport), 5
        )
        self.node.create_subscription(TrackArray, "tracks", self._on_tracks, 100)
        while not self.latencies:
            self.send(0)
            spin_for(self.node, 1 / RATE)

    def send(self, index: int) -> None:
        message = self._messages[index % len(self._messages)]
        message.header.stamp = self.node.get_clock().now().to_msg()
        self._publisher.publish(message)

    def megabytes(self, field: str) -> float:
        status = Path(f"/proc/{self._pid}/status").read_text()
        return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) * 1024 / 1e6

    def _on_tracks(self, message: TrackArray) -> None:
        self.latencies.append((time.time_ns() - stamp_of(message.header.stamp)) / 1e6)


def latency(feeder: Feeder) -> None:
    spin_for(feeder.node, 0.5)
    feeder.latencies.clear()
    for index in range(FRAMES):
        due = time.monotonic() + 1 / RATE
        feeder.send(index)
        spin_for(feeder.node, due - time.monotonic())
    middle, worst = np.percentile(feeder.latencies, [50, 99])
    print(f"Answered: {len(feeder.latencies)} of {FRAMES}")
    print(f"Publish to result, p50 and p99: {middle:.1f}, {worst:.1f} ms")
    print(f"Peak memory: {feeder.megabytes('VmHWM'):.0f} MB")
    tracker = Tracker()
    tracker.init(feeder.images[0], feeder.boxes[0])
    began = time.process_time()
    for index in range(FRAMES):
        tracker.update(feeder.images[index % len(feeder.images)])
    alone = (time.process_time() - began) / FRAMES * 1e3
    print(f"Mean latency less the mean `update`: {np.mean(feeder.latencies) - alone:.1f} ms")


def soak(feeder: Feeder) -> None:
    """Each frame is sent as soon as the last was answered."""
    client, held = feeder.node.create_client(StartTrack, "tracker_node/start"), []
    client.wait_for_service()
    for index in range(SOAK_FRAMES):
        feeder.latencies.clear()
        feeder.send(index)
        while not feeder.latencies:
            rclpy.spin_once(feeder.node)
        if index % (SOAK_FRAMES // SOAK_RESTARTS) == 0:
            x, y, width, height = feeder.boxes[index % len(feeder.boxes)].tolist()
            future = client.call_async(
                StartTrack.Request(box=Box(x=x, y=y, width=width, height=height))
            )
            rclpy.spin_until_future_complete(feeder.node, future)
            assert future.result().success
        if (index + 1) % (SOAK_FRAMES // 10) == 0:
            held.append(feeder.megabytes("VmRSS"))
    print("MB after each tenth:", *(f"{each:.0f}" for each in held))
    print(f"Growth after the first tenth: {max(held) / held[0] - 1:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", type=int, nargs="*", default=[640, 480])
    parser.add_argument("--compressed", action="store_true")
    parser.add_argument("--soak", action="store_true")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    transport = "compressed" if options.compressed else "raw"
    feeder = Feeder(tuple(options.size), transport)
    parameters = {"initial_box": feeder.boxes[0].tolist(), "image_transport": transport}
    began = time.monotonic()
    with node_group({"tracker_node": parameters}) as group:
        feeder.connect(group)
        print(f"Process start to first box: {time.monotonic() - began:.1f} s")
        (soak if options.soak else latency)(feeder)


if __name__ == "__main__":
    main()
