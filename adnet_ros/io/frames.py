"""What every source of frames has in common."""

import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError
from adnet_ros.io.stamps import SECOND

DEFAULT_RATE = 30.0
MAX_WARNINGS = 5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Frame:
    index: int  # from 0 at the start of the whole recording
    stamp: int  # when the picture was taken
    received: int  # when it was recorded
    image: Array
    frame_id: str = "camera"


# When a frame was recorded, and how to decode it: frames that are skipped are not decoded.
Entry = tuple[int, Callable[[int], Frame]]


class Source(ABC):
    name: str
    count: int | None = None  # as the container states it
    rate: float = DEFAULT_RATE
    is_live = False
    refused = 0

    @abstractmethod
    def entries(self) -> Generator[Entry, None, None]: ...

    def count_exactly(self) -> int:
        return sum(1 for _ in self.entries())

    def frames(self, start: float = 0, end: float | None = None) -> Generator[Frame, None, None]:
        """Every usable frame in order, from `start` to `end` seconds after the first one."""
        end = math.inf if end is None else end
        if not 0 <= start <= end:
            raise InputError(f"The start ({start:g} s) must lie from 0 to the end ({end:g} s).")
        origin, given, self.refused = None, 0, 0
        with closing(self.entries()) as entries:
            for index, (received, decode) in enumerate(entries):
                origin = received if origin is None else origin
                if received - origin > end * SECOND:
                    break
                if received - origin < start * SECOND:
                    continue
                try:
                    frame = decode(index)
                except InputError as error:
                    self.refused += 1
                    if self.refused <= MAX_WARNINGS:
                        log.warning("Skipping frame %d of %s. %s", index, self.name, error)
                    continue
                given += 1
                yield frame
        if not given:
            after = f" after {start:g} s" if start else ""
            raise InputError(f"{self.name} has no usable frame{after}.")
        if self.refused:
            log.warning("%s: %d unusable frames were skipped.", self.name, self.refused)
