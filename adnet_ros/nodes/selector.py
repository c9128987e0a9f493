"""Showing a live camera in a window, and starting the tracker on the box that is dragged."""

import logging
import os
import time
from collections import deque
from contextlib import closing
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.node import Node

from adnet_ros.core.errors import InputError
from adnet_ros.io.frames import Frame
from adnet_ros.io.picker import Picker
from adnet_ros.io.stamps import SECOND, stamp_of
from adnet_ros.msg import Box
from adnet_ros.nodes.context import ros_context, spin_for
from adnet_ros.nodes.image_input import SILENCE_SECONDS, ImageInput
from adnet_ros.srv import StartTrack

log = logging.getLogger(__name__)


class Selector:
    def __init__(self, node: Node, tracker: str, transport: str) -> None:
        self._node, self._newest = node, deque[Any](maxlen=1)
        self._client = node.create_client(StartTrack, f"{tracker}/start")
        self._images = ImageInput(node, transport, lambda message: self._newest.append(message))
        self._frame: Frame | None = None

    def run(self, keep_others: bool) -> int:
        """Returns the new target's id. After a refusal, the user may drag again."""
        if not self._client.wait_for_service(2 * SILENCE_SECONDS):
            service = self._node.resolve_service_name(self._client.srv_name)
            raise InputError(f"There is no service {service}. Start tracker_node, or give --node.")
        deadline = time.monotonic() + 2 * SILENCE_SECONDS
        while (frame := self._latest()) is None:
            if time.monotonic() > deadline:
                raise InputError(f"No frame came on {self._images.topic}. Give --topic.")
        with closing(Picker()) as picker:
            while True:
                prompt = "Drag a box around the target  Q: quit"
                box = picker.ask(frame, None, prompt, [], self._latest)
                if isinstance(box, str):
                    raise InputError("No box was chosen.")
                frame = self._frame or frame
                x, y, width, height = box.tolist()
                seconds, nanoseconds = divmod(frame.stamp, SECOND)
                request = StartTrack.Request(
                    box=Box(x=x, y=y, width=width, height=height),
                    stamp=Time(sec=seconds, nanosec=nanoseconds),
                    keep_others=keep_others,
                )
                if (response := self._call(request)).success:
                    return int(response.id)
                log.warning("%s", response.message)

    def _latest(self) -> Frame | None:
        spin_for(self._node, 0.01)
        message = self._newest.pop() if self._newest else None
        if message and (image := self._images.decode(message)) is not None:
            stamp = stamp_of(message.header.stamp)
            self._frame = Frame(self._images.received, stamp, stamp, image)
        return self._frame

    def _call(self, request: Any) -> Any:
        future, deadline = self._client.call_async(request), time.monotonic() + 60
        while not future.done():
            if time.monotonic() > deadline:
                raise InputError("The tracker did not answer.")
            spin_for(self._node, 0.01)
        return future.result()


def select_target(topic: str, tracker: str, transport: str, keep_others: bool) -> int:
    with ros_context(["--ros-args", "-r", f"image:={topic}"]):
        node = Node(f"adnet_select_{os.getpid()}")
        return Selector(node, tracker, transport).run(keep_others)
