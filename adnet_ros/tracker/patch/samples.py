"""Boxes around a target, their patches and their labels (section 4.1), offline and online."""

from dataclasses import dataclass

import numpy as np

from adnet_ros.core.actions import PAPER_ACTIONS, move
from adnet_ros.core.boxes import Array, centre, from_centre, iou
from adnet_ros.core.window import Window
from adnet_ros.tracker.patch.graphs import PATCH_SIDE

CONTEXT = 1.4
STOP_OVERLAP, TARGET_OVERLAP, STEERING_OVERLAP = 0.93, 0.7, 0.3
SHIFTS = 8  # the first actions
UNLABELLED = -1


@dataclass(frozen=True)
class Sampling:
    spreads: tuple[tuple[float, float], ...]  # (shift, scale) deviations, used in turn
    background_overlap: float


# The paper's (0.3, 0.1) alone gives few positives, almost no stop, and no distant background.
OFFLINE = Sampling(
    (
        (0.03, 0.04),
        (0.3, 0.1),
        (0.1, 0.08),
        (0.3, 0.1),
        (0.02, 0.12),
        (0.9, 0.1),
        (0.1, 0.05),
        (0.15, 0.5),
    ),
    0.5,
)
# Near misses would fill the hard negatives, and teach "centred" instead of "this object".
ONLINE = Sampling(
    (
        (0.03, 0.04),
        (0.3, 0.1),
        (0.1, 0.08),
        (0.7, 0.1),
        (0.02, 0.12),
        (1.2, 0.1),
        (0.1, 0.05),
        (0.5, 0.4),
    ),
    0.2,
)


def patches_of(image: Array, boxes: Array) -> Array:
    windows = (Window(centre(box), box[2:] * CONTEXT / PATCH_SIDE, PATCH_SIDE) for box in boxes)
    return np.stack([window.crop(image) for window in windows])


def scatter(box: Array, spreads: Array, rng: np.random.Generator) -> Array:
    """A box with Gaussian noise for each (shift, scale) deviation. The aspect ratio is kept."""
    noise = rng.normal(size=(len(spreads), 3)).clip(-2.5, 2.5)
    middles = centre(box) + noise[:, :2] * spreads[:, :1] * box[2:]
    return from_centre(middles, box[2:] * np.exp(noise[:, 2:] * spreads[:, 1:]))


def labelled_boxes(
    truth: Array, count: int, sampling: Sampling, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Boxes, each one's best action, and whether it is the target (1) or background (0)."""
    boxes = scatter(truth, np.resize(sampling.spreads, (count, 2)), rng)
    overlap = iou(boxes, truth)
    after = iou(move(boxes[:, None], PAPER_ACTIONS.deltas, PAPER_ACTIONS.min_step), truth)
    shift_helps = after[:, :SHIFTS].max(1) > overlap + 1e-6
    actions = np.where(
        shift_helps, after[:, :SHIFTS].argmax(1), SHIFTS + after[:, SHIFTS:].argmax(1)
    )
    actions[overlap > STOP_OVERLAP] = PAPER_ACTIONS.stop
    actions[overlap < STEERING_OVERLAP] = UNLABELLED
    classes = np.select(
        [overlap > TARGET_OVERLAP, overlap < sampling.background_overlap], [1, 0], UNLABELLED
    )
    return boxes, actions, classes


@dataclass(frozen=True)
class BatchSampler:
    """Draws rows of labelled samples."""

    actions: Array
    classes: Array

    def balanced_actions(self, count: int, rng: np.random.Generator) -> Array:
        rows = np.flatnonzero(self.actions != UNLABELLED)
        weights = 1 / np.bincount(self.actions[rows])[self.actions[rows]]
        return rng.choice(rows, count, p=weights / weights.sum())

    def of_class(self, label: int, count: int, rng: np.random.Generator) -> Array:
        """Without repeats, so there may be fewer."""
        rows = np.flatnonzero(self.classes == label)
        return rng.choice(rows, min(count, len(rows)), replace=False)
