"""Box geometry. A box is (x, y, w, h) along the last axis, in pixels counted from 0."""

from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from adnet_ros.core.errors import InputError

if TYPE_CHECKING:
    from torch import Tensor

Array = NDArray[Any]
Boxes = TypeVar("Boxes", Array, "Tensor")

MIN_SIDE = 2.0


def centre(boxes: Boxes) -> Boxes:
    return boxes[..., :2] + boxes[..., 2:] / 2


def from_centre(middle: Array, size: Array) -> Array:
    return np.concatenate([middle - size / 2, size], axis=-1)


def iou(first: Boxes, second: Boxes) -> Boxes:
    """Intersection over union, broadcast over the leading axes."""
    low = first[..., :2].clip(min=second[..., :2])
    high = (first[..., :2] + first[..., 2:]).clip(max=second[..., :2] + second[..., 2:])
    shared = (high - low).clip(min=0).prod(-1)
    union = first[..., 2:].prod(-1) + second[..., 2:].prod(-1) - shared
    return (shared / union.clip(min=1e-12)).clip(max=1)


def start_box(box: ArrayLike, width: int, height: int) -> Array:
    """The part of a user's box that lies in the image, or an error that says why it is unusable."""
    try:
        values = np.asarray(box, dtype=float).reshape(4)
    except (TypeError, ValueError):
        raise InputError(f"A box is four numbers, x, y, width and height; got {box!r}.") from None
    shown = "(" + ", ".join(f"{value:g}" for value in values) + ")"
    if not np.isfinite(values).all():
        raise InputError(f"The box {shown} must hold finite numbers.")
    if values[2:].min() <= 0:
        raise InputError(f"The box {shown} needs a positive width and height.")
    low, high = np.clip([values[:2], values[:2] + values[2:]], 0, (width, height))
    if (high - low).min() <= 0:
        raise InputError(f"The box {shown} lies outside the {width}x{height} image.")
    if (high - low).min() < MIN_SIDE:
        raise InputError(
            f"The box {shown} is too small: at least {MIN_SIDE:g} pixels of each side "
            f"must be inside the {width}x{height} image."
        )
    return np.concatenate([low, high - low])
