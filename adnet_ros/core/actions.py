"""Action tables: the discrete moves that a policy chooses between."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from adnet_ros.core.boxes import MIN_SIDE, Array, Boxes

HISTORY_LENGTH = 10
STEP = 0.03  # of a box's width or height


def move(boxes: Boxes, deltas: Boxes, min_step: float = 0) -> Boxes:
    """Apply deltas, which are fractions of each box's own width and height."""
    return boxes + deltas * boxes[..., [2, 3, 2, 3]].clip(min=min_step / STEP)


@dataclass(frozen=True)
class ActionTable:
    """Moves in opposite pairs, then stop."""

    names: tuple[str, ...]
    deltas: Array
    min_step: float  # pixels

    @classmethod
    def from_pairs(cls, pairs: dict[tuple[str, str], Array], min_step: float = 0) -> "ActionTable":
        names = [name for pair in pairs for name in pair]
        deltas = [sign * delta for delta in pairs.values() for sign in (-1, 1)]
        return cls((*names, "stop"), np.array([*deltas, np.zeros(4)], np.float32), min_step)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def stop(self) -> int:
        return len(self) - 1

    @cached_property
    def one_hot(self) -> Array:
        return np.eye(len(self), dtype=np.float32)

    def apply(self, box: Array, action: int) -> Array:
        moved = move(box, self.deltas[action], self.min_step)
        return moved if min(moved.tolist()[2:]) >= MIN_SIDE / 2 else box


_X, _Y, _WIDTH, _HEIGHT = STEP * np.array(
    [[1, 0, 0, 0], [0, 1, 0, 0], [-0.5, 0, 1, 0], [0, -0.5, 0, 1]]
)

PAPER_ACTIONS = ActionTable.from_pairs(
    {
        ("left", "right"): _X,
        ("left x2", "right x2"): 2 * _X,
        ("up", "down"): _Y,
        ("up x2", "down x2"): 2 * _Y,
        ("smaller", "larger"): _WIDTH + _HEIGHT,
    },
    min_step=1,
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
