"""A subscription to a camera: matching reliability, the newest frame only, and a clear log."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError
from adnet_ros.io.bags import COMPRESSED_IMAGE, RAW_IMAGE
from adnet_ros.io.pixels import PixelDecoder

SILENCE_SECONDS = 5.0
WATCH_SECONDS = 0.25


class ImageInput:
    def __init__(self, node: Node, transport: str, on_message: Callable[[Any], None]) -> None:
        self._node, self._on_message = node, on_message
        self._type = CompressedImage if transport == "compressed" else Image
        self._topic = node.resolve_topic_name("image") + (
            "" if self._type is Image else "/compressed"
        )
        self._decoder = PixelDecoder()
        self._refused = 0
        self._heard_at: float | None = time.monotonic()
        self._subscription = self._subscribe(self._matching_reliability())
        self._watch = node.create_timer(
            WATCH_SECONDS, self._look_around, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def close(self) -> None:
        self._node.destroy_timer(self._watch)
        self._node.destroy_subscription(self._subscription)

    def decode(self, message: Any) -> Array | None:
        """None for an unusable frame, which is counted and logged."""
        try:
            return self._decoder.message(message)
        except InputError as error:
            self._refused += 1
            self._node.get_logger().warning(
                f"Refused a frame ({self._refused} so far). {error}", throttle_duration_sec=2.0
            )
            return None

    def _subscribe(self, reliability: ReliabilityPolicy) -> Any:
        qos = QoSProfile(depth=1, reliability=reliability)
        topic = "image" if self._type is Image else self._topic  # a name is remapped only once
        return self._node.create_subscription(self._type, topic, self._receive, qos)

    def _receive(self, message: Any) -> None:
        self._heard_at = time.monotonic()
        self._on_message(message)

    def _matching_reliability(self) -> ReliabilityPolicy:
        """Reliable delivery saves large frames, but a best-effort camera cannot match it."""
        publishers = self._node.get_publishers_info_by_topic(self._topic)
        offered = {publisher.qos_profile.reliability for publisher in publishers}
        best_effort = ReliabilityPolicy.BEST_EFFORT
        return best_effort if best_effort in offered else ReliabilityPolicy.RELIABLE

    def _look_around(self) -> None:
        reliability = self._matching_reliability()
        if reliability != self._subscription.qos_profile.reliability:
            self._node.destroy_subscription(self._subscription)
            self._subscription = self._subscribe(reliability)
            self._node.get_logger().info(f"Now reading {self._topic} as {reliability.short_key}.")
        if self._heard_at and time.monotonic() - self._heard_at > SILENCE_SECONDS:
            self._heard_at = None
            self._node.get_logger().warning(self._explain_silence())

    def _explain_silence(self) -> str:
        published = [
            name + (" (needs image_transport:=compressed)" if COMPRESSED_IMAGE in types else "")
            for name, types in self._node.get_topic_names_and_types()
            if {RAW_IMAGE, COMPRESSED_IMAGE} & set(types) and self._node.count_publishers(name)
        ]
        text = f"No frames on {self._topic} for {SILENCE_SECONDS:g} s. "
        text += f"Image topics with a publisher: {', '.join(published) or 'none'}."
        if self._topic in published:
            text += " If the camera is sending, give it config/fastdds_shm.xml: see docs/nodes.md."
        return text
