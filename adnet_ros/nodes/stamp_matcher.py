"""Pairing each message with the image of its stamp, whichever comes first."""

import time
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from adnet_ros.io.stamps import stamp_of
from adnet_ros.nodes.recent_frames import RecentFrames

MAX_WAITING = 1000


class Match(NamedTuple):
    message: Any
    image: Any | None  # None where it never came
    delay: float  # seconds since both were here


class StampMatcher:
    """Messages come out in the order that they went in, and every one comes out."""

    def __init__(self, patience: float, tolerance: int = 0) -> None:
        self._patience, self._tolerance = patience, tolerance  # seconds; nanoseconds
        self._images = RecentFrames[tuple[Any, float]]()
        self._waiting: deque[tuple[Any, float]] = deque()

    def add_image(self, image: Any, waited: float = 0) -> None:
        arrived = time.monotonic() - waited
        self._images.add(stamp_of(image.header.stamp), (image, arrived), len(image.data))

    def add(self, message: Any, waited: float = 0) -> None:
        self._waiting.append((message, time.monotonic() - waited))

    def due(self) -> Iterator[Match]:
        while self._waiting:
            message, arrived = self._waiting[0]
            stamp, now = stamp_of(message.header.stamp), time.monotonic()
            nearest = self._images.nearest(stamp)
            is_hopeless = now - arrived > self._patience or len(self._waiting) > MAX_WAITING
            if not (self._images.spans(stamp) or is_hopeless):
                return
            self._waiting.popleft()
            if nearest and abs(nearest[0] - stamp) <= self._tolerance:
                image, image_arrived = nearest[1]
                yield Match(message, image, now - max(arrived, image_arrived))
            else:
                yield Match(message, None, 0)

    def clear(self) -> list[Any]:
        """Returns the messages that were still waiting."""
        messages = [message for message, _ in self._waiting]
        self._waiting.clear()
        self._images.clear()
        return messages
