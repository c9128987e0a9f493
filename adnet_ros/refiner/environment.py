"""The paper's decision process (section 2.1): boxes that move a pixel at a time, many at once."""

from collections.abc import Callable

import numpy as np

from adnet_ros.core.actions import HISTORY_LENGTH, ActionTable
from adnet_ros.core.boxes import MIN_SIDE, Array, centre, from_centre, iou

ACTIONS = ActionTable.from_pairs(
    {
        ("left", "right"): np.array([1, 0, 0, 0]),
        ("up", "down"): np.array([0, 1, 0, 0]),
        ("left edge in", "left edge out"): np.array([-1, 0, 1, 0]),
        ("top edge in", "top edge out"): np.array([0, -1, 0, 1]),
        ("right edge in", "right edge out"): np.array([0, 0, 1, 0]),
        ("bottom edge in", "bottom edge out"): np.array([0, 0, 0, 1]),
    }
)
TERMINATE = ACTIONS.stop
MEMORY_SIZE = HISTORY_LENGTH * len(ACTIONS)
SUCCESS_OVERLAP, TERMINAL_REWARD = 0.9, 3.0
MIN_SAMPLE_OVERLAP = 0.25
PARTIAL_SHARE = 0.15
# Laplace scales, as shares of a side: from a modern detector's errors to a poor tracker's.
SAMPLE_SCALES = (0.014, 0.25)

_NO_ACTION = len(ACTIONS)
_ENCODING = np.eye(len(ACTIONS) + 1, len(ACTIONS), dtype=np.float32)

# The features of boxes, given which object each one belongs to.
Sight = Callable[[Array, Array], Array]
# Each action's Q-value in each state, given which object the state belongs to.
Values = Callable[[Array, Array], Array]


class Walkers:
    """Boxes on their way, each with the memory of its last actions."""

    def __init__(self, sight: Sight, owners: Array, boxes: Array) -> None:
        self._sight, self.owners, self.boxes = sight, owners, boxes.astype(float)
        self._memory = np.full((len(boxes), HISTORY_LENGTH), _NO_ACTION)

    def states(self, rows: Array) -> Array:
        memory = _ENCODING[self._memory[rows]].reshape(len(rows), MEMORY_SIZE)
        return np.concatenate([self._sight(self.owners[rows], self.boxes[rows]), memory], axis=1)

    def step(self, rows: Array, actions: Array) -> None:
        self.boxes[rows] = self.after(rows, actions)
        self._memory[rows, 1:] = self._memory[rows, :-1]
        self._memory[rows, 0] = actions

    def after(self, rows: Array, actions: Array) -> Array:
        """Where the actions would lead. A box cannot shrink to nothing."""
        boxes = self.boxes[rows]
        moved = boxes + ACTIONS.deltas[actions]
        return np.where(moved[:, 2:].min(1, keepdims=True) >= MIN_SIDE, moved, boxes)

    def looping(self, rows: Array) -> Array:
        """Those of the rows whose whole memory is two different actions in turn."""
        memory = self._memory[rows]
        return rows[(memory[:, 2:] == memory[:, :-2]).all(1) & (memory[:, 0] != memory[:, 1])]

    def displace(self, rows: Array, shifts: Array) -> None:
        self.boxes[rows, :2] += shifts
        self._memory[rows] = _NO_ACTION


def best_actions(values: Array, min_value: float) -> Array:
    return np.where(values.max(1) > min_value, values.argmax(1), TERMINATE)


def rewards(before: Array, after: Array, actions: Array, truths: Array) -> Array:
    """Caicedo and Lazebnik's (2015): the sign of a move's gain, and a prize or a fine to end."""
    overlap = iou(after, truths)
    ending = np.where(overlap >= SUCCESS_OVERLAP, TERMINAL_REWARD, -TERMINAL_REWARD)
    gain = np.sign((overlap - iou(before, truths)).round(9))
    return np.where(actions == TERMINATE, ending, gain)


def laplace_samples(truths: Array, rng: np.random.Generator) -> Array:
    """A wrong box for each true one (section 2.3). Those too small or too far are drawn again."""
    samples, rows = truths.astype(float), np.arange(len(truths))
    lowest, highest = np.log(SAMPLE_SCALES)
    for _ in range(10):
        scales = np.exp(rng.uniform(lowest, highest, (len(rows), 1, 1)))
        shift, stretch, zoom = (rng.laplace(size=(len(rows), 3, 2)) * scales).transpose(1, 0, 2)
        sizes = truths[rows, 2:] * np.exp(1.1 * stretch + 0.7 * zoom[:, :1])
        drawn = from_centre(centre(truths[rows]) + (0.8, 0.6) * shift * truths[rows, 2:], sizes)
        is_partial = rng.random(len(rows)) < PARTIAL_SHARE
        drawn[is_partial] = _parts_of(drawn[is_partial], rng)
        is_fair = (iou(drawn, truths[rows]) >= MIN_SAMPLE_OVERLAP) & (
            drawn[:, 2:].min(1) >= MIN_SIDE
        )
        samples[rows[is_fair]] = drawn[is_fair]
        if not len(rows := rows[~is_fair]):
            break
    return samples


def _parts_of(boxes: Array, rng: np.random.Generator) -> Array:
    """The paper's partial boxes: a detector often takes the legs, or the upper body, for all."""
    shares = rng.uniform(0.5, 0.85, (len(boxes), 1)) ** rng.uniform((0, 0.6), 1, (len(boxes), 2))
    places = rng.uniform((0.1, -0.8), (0.9, 1.8), (len(boxes), 2)).clip(0, 1)
    return np.hstack([boxes[:, :2] + places * (1 - shares) * boxes[:, 2:], shares * boxes[:, 2:]])
