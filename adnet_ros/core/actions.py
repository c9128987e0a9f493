"""Action tables: the discrete moves that a policy chooses between."""

from dataclasses import dataclass

import numpy as np

from adnet_ros.core.boxes import Array, Boxes

HISTORY_LENGTH = 10


def move(boxes: Boxes, deltas: Boxes) -> Boxes:
    """Apply deltas, which are fractions of each box's own width and height."""
    return boxes + deltas * boxes[..., [2, 3, 2, 3]]


@dataclass(frozen=True)
class ActionTable:
    """Moves in opposite pairs, then stop."""

    names: tuple[str, ...]
    deltas: Array

    @classmethod
    def from_pairs(cls, pairs: dict[tuple[str, str], Array]) -> "ActionTable":
        names = [name for pair in pairs for name in pair]
        deltas = [sign * delta for delta in pairs.values() for sign in (-1, 1)]
        return cls((*names, "stop"), np.array([*deltas, np.zeros(4)], np.float32))

    def __len__(self) -> int:
        return len(self.names)

    @property
    def stop(self) -> int:
        return len(self) - 1

    @staticmethod
    def opposite(action: int) -> int:
        return action ^ 1


_X, _Y, _WIDTH, _HEIGHT = 0.03 * np.array(
    [[1, 0, 0, 0], [0, 1, 0, 0], [-0.5, 0, 1, 0], [0, -0.5, 0, 1]]
)

FREE_ASPECT_ACTIONS = ActionTable.from_pairs(
    {
        ("left", "right"): _X,
        ("left x4", "right x4"): 4 * _X,
        ("up", "down"): _Y,
        ("up x4", "down x4"): 4 * _Y,
        ("narrower", "wider"): _WIDTH,
        ("narrower x4", "wider x4"): 4 * _WIDTH,
        ("shorter", "taller"): _HEIGHT,
        ("shorter x4", "taller x4"): 4 * _HEIGHT,
        ("smaller", "larger"): _WIDTH + _HEIGHT,
    }
)
