"""The last few frames, so that a box drawn a moment ago can be put on its own frame."""

from collections import deque

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError
from adnet_ros.io.stamps import format_stamp

MAX_FRAMES = 90
MAX_BYTES = 256 * 2**20


class RecentFrames:
    def __init__(self) -> None:
        self._frames: deque[tuple[int, Array]] = deque(maxlen=MAX_FRAMES)

    def __bool__(self) -> bool:
        return bool(self._frames)

    def clear(self) -> None:
        self._frames.clear()

    def add(self, stamp: int, image: Array) -> None:
        if self._frames and stamp < self._frames[-1][0]:  # a looping bag, or sim time reset
            self.clear()
        self._frames.append((stamp, image))
        while len(self._frames) > 1 and sum(kept.nbytes for _, kept in self._frames) > MAX_BYTES:
            self._frames.popleft()

    def since(self, stamp: int) -> list[Array]:
        """The frame nearest the stamp and those after it. Stamp 0 means the newest."""
        stamps = [each for each, _ in self._frames]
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
        return [image for _, image in self._frames][nearest:]
