"""What the tracker says about one target in one frame."""

from dataclasses import dataclass
from enum import Enum

from adnet_ros.core.boxes import Array, Box


class State(Enum):
    TRACKING = 0
    UNCERTAIN = 1  # re-detecting nearby
    LOST = 2  # searching everywhere; the box is the last one believed


@dataclass(frozen=True)
class Track:
    box: Box
    confidence: float
    state: State
    actions: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, box: Array, confidence: float, state: State, actions: tuple[str, ...] = ()
    ) -> "Track":
        return cls(Box._make(map(float, box)), float(confidence), state, actions)
