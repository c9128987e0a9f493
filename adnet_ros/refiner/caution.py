"""How much of each correction to apply. The paper applies all of it, and harms good boxes."""

import math

import numpy as np

from adnet_ros.core.boxes import MIN_SIDE, Array, edges_of, intersection, iou
from adnet_ros.refiner.settings import RefinerSettings

FAR_OVERLAP = 0.8  # between a box and its correction; below it, a second look helps
MAX_SHRINKING, MAX_GROWTH = (0.3, 0.15), (0.5, 0.7)  # shares of the width and the height


def far_moved(given: Array, moved: Array, settings: RefinerSettings) -> Array:
    """The boxes that moved furthest, as many as may get a second look."""
    overlaps = iou(given, moved)
    furthest = np.argsort(overlaps, kind="stable")[: math.ceil(settings.second_looks * len(given))]
    return furthest[overlaps[furthest] < FAR_OVERLAP]


def tempered(
    given: Array, moved: Array, has_ids: Array, image: Array, settings: RefinerSettings
) -> Array:
    # A detector fits its box to this very frame, so a disagreement is as likely our error.
    steps = np.where(has_ids, 1, settings.detection_share)[:, None] * (moved - given)
    if settings.heed_occlusion:
        steps = _within_reason(_of_edges_in_view(steps, given, image), given)
        # Where boxes overlap, the edges in view may be the other's.
        shared = intersection(given[:, None], given) * (1 - np.eye(len(given)))
        steps *= (1 - shared.max(1, initial=0) / given[:, 2:].prod(1))[:, None]
    boxes = _no_further_outside(given + steps, given, image)
    is_moved = (np.abs(steps).max(1, initial=0) > 1e-9) & (boxes[:, 2:].min(1) >= MIN_SIDE)
    return np.where(is_moved[:, None], boxes, given)


def _of_edges_in_view(steps: Array, given: Array, image: Array) -> Array:
    """The image says nothing of an edge that lies beyond it."""
    edges = edges_of(given)
    moves = edges_of(steps) * ((edges >= 0) & (edges <= np.tile(image.shape[1::-1], 2)))
    return np.concatenate([moves[:, :2], moves[:, 2:] - moves[:, :2]], axis=1)


def _within_reason(steps: Array, given: Array) -> Array:
    """A box may rightly include what is hidden, such as the legs of someone behind a railing."""
    change = steps[:, 2:] / given[:, 2:]
    excess = np.maximum(-change / MAX_SHRINKING, change / MAX_GROWTH).clip(min=1)
    return steps / np.tile(excess, 2)


def _no_further_outside(moved: Array, given: Array, image: Array) -> Array:
    """A detector that keeps its boxes inside the image has readers that count on it."""
    limits, edges = edges_of(given), edges_of(moved)
    low = edges[:, :2].clip(min=limits[:, :2].clip(max=0))
    high = edges[:, 2:].clip(max=limits[:, 2:].clip(min=image.shape[1::-1]))
    return np.concatenate([low, high - low], axis=1)
