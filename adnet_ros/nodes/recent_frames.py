"""The last few frames, for whatever refers to one of them a moment later."""

from collections import deque
from typing import Generic, TypeVar

from adnet_ros.core.errors import InputError
from adnet_ros.io.stamps import format_stamp

MAX_FRAMES = 90
MAX_BYTES = 256 * 2**20

Kept = TypeVar("Kept")


class RecentFrames(Generic[Kept]):
    def __init__(self) -> None:
        self._frames: deque[tuple[int, Kept, int]] = deque()
        self._bytes = 0

    def clear(self) -> None:
        self._frames.clear()
        self._bytes = 0

    def add(self, stamp: int, frame: Kept, size: int) -> None:
        frames = self._frames
        if frames and stamp < frames[-1][0]:  # a looping bag, or sim time reset
            self.clear()
        frames.append((stamp, frame, size))
        self._bytes += size
        while len(frames) > 2 and (len(frames) > MAX_FRAMES or self._bytes > MAX_BYTES):
            self._bytes -= frames.popleft()[2]

    def spans(self, stamp: int) -> bool:
        """Whether a frame with this stamp is here already, or has been passed over."""
        return bool(self._frames) and self._frames[0][0] <= stamp <= self._frames[-1][0]

    def nearest(self, stamp: int) -> tuple[int, Kept] | None:
        """Of frames with equal stamps, the newest."""
        frames = (entry[:2] for entry in reversed(self._frames))
        return min(frames, key=lambda entry: abs(entry[0] - stamp), default=None)

    def since(self, stamp: int) -> list[Kept]:
        """The frame nearest the stamp and those after it. Stamp 0 means the newest."""
        stamps = [each for each, *_ in self._frames]
        if not stamps:
            raise InputError("No frame has arrived yet.")
        if not stamp:
            return [self._frames[-1][1]]
        # The frame itself may have been skipped, or be next in the queue.
        spacing = (stamps[-1] - stamps[0]) / max(1, len(stamps) - 1)
        nearest = min(range(len(stamps)), key=lambda at: abs(stamps[at] - stamp))
        if abs(stamps[nearest] - stamp) > 2 * spacing:
            raise InputError(
                f"No frame has stamp {format_stamp(stamp)}; those kept run from "
                f"{format_stamp(stamps[0])} to {format_stamp(stamps[-1])}. Zero means the newest."
            )
        return [frame for _, frame, _ in self._frames][nearest:]
