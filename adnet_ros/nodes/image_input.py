"""A subscription to a camera, which decodes its frames and explains their absence."""

import copy
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError
from adnet_ros.io.bags import COMPRESSED_IMAGE, RAW_IMAGE
from adnet_ros.io.pixels import PixelDecoder
from adnet_ros.nodes.topic_input import TopicInput

SILENCE_SECONDS = 5.0
HEAVY_LOSS = 0.25  # of the frames sent
SEGMENT_REMEDY = "config/fastdds_shm.xml: see docs/nodes.md"


def transported(node: Node, name: str, transport: str) -> tuple[type, str]:
    """The type and topic under an image transport, whose suffix goes on after any remap."""
    if transport == "raw":
        return Image, name
    return CompressedImage, f"{node.resolve_topic_name(name)}/{transport}"


class ImageInput(TopicInput):
    def __init__(
        self, node: Node, transport: str, on_message: Callable[[Any], None], depth: int = 1
    ) -> None:
        self._decoder, self._forward = PixelDecoder(), on_message
        self.refused = 0
        self._heard_at, self._is_silent = time.monotonic(), False
        # When the present stretch began, and the counts and the CPU time up to then.
        self._stretch = (self._heard_at, 0, 0, time.process_time())
        super().__init__(node, *transported(node, "image", transport), self._hear, depth)

    def decode(self, message: Any) -> Array | None:
        """None for an unusable frame, which is counted and logged."""
        try:
            return self._decoder.message(message)
        except InputError as error:
            self.refused += 1
            self._node.get_logger().warning(
                f"Refused a frame ({self.refused} so far). {error}", throttle_duration_sec=2.0
            )
            return None

    def decode_again(self, messages: Iterable[Any]) -> Iterator[Array]:
        """Earlier frames, one at a time, which must not move the live stream's range."""
        return map(copy.copy(self._decoder).message, messages)

    def problem(self) -> str:
        is_quiet = time.monotonic() - self._heard_at > 1 or not self.received
        return f"No frames on {self.topic}." if is_quiet else ""

    def _hear(self, message: Any) -> None:
        now = time.monotonic()
        if self._is_silent:
            self._node.get_logger().info(
                f"Frames arrive after {now - self._heard_at:.0f} s without."
            )
            self._stretch = (now, self.received, self.missed, time.process_time())
        if self.is_new_stream:
            self._node.get_logger().info(
                f"The camera on {self.topic} has restarted, or there are two. Work goes on.",
                throttle_duration_sec=SILENCE_SECONDS,
            )
        self._heard_at, self._is_silent = now, False
        self._forward(message)

    def _look_around(self) -> None:
        super()._look_around()
        now = time.monotonic()
        if not self._is_silent and now - self._heard_at > SILENCE_SECONDS:
            self._is_silent = True
            self._node.get_logger().warning(self._explain_silence())
        if now - self._stretch[0] > SILENCE_SECONDS:
            self._check_loss((now, self.received, self.missed, time.process_time()))

    def _check_loss(self, end: tuple[float, int, int, float]) -> None:
        """A busy node skips frames on purpose. An idle one that misses them has a poor link."""
        seconds, received, missed, busy = (b - a for a, b in zip(self._stretch, end, strict=True))
        self._stretch = end
        if missed > HEAVY_LOSS * (received + missed) and busy < seconds / 2:
            self._node.get_logger().warning(
                f"{missed} of {received + missed} frames on {self.topic} were lost on the way. "
                f"Across a network, use image_transport:=compressed. On one machine, make the "
                f"camera reliable, or give it {SEGMENT_REMEDY}.",
                throttle_duration_sec=30.0,
            )

    def _explain_silence(self) -> str:
        published = [
            name + (" (needs image_transport:=compressed)" if COMPRESSED_IMAGE in types else "")
            for name, types in self._node.get_topic_names_and_types()
            if {RAW_IMAGE, COMPRESSED_IMAGE} & set(types) and self._node.count_publishers(name)
        ]
        text = f"No frames on {self.topic} for {SILENCE_SECONDS:g} s. "
        text += f"Image topics with a publisher: {', '.join(published) or 'none'}."
        if self.received:
            text += " Check the camera and the network; work resumes when frames do."
        elif self.topic in published:
            text += f" If the camera is sending, give it {SEGMENT_REMEDY}."
        return text
