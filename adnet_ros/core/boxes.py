"""Box geometry. A box is (x, y, w, h) along the last axis, in pixels counted from 0."""

from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from adnet_ros.core.errors import InputError

if TYPE_CHECKING:
    from torch import Tensor

Array = NDArray[Any]
Boxes = TypeVar("Boxes", Array, "Tensor")

MIN_SIDE = 2.0
MAX_BOXES = 1000  # in one frame
MIN_VISIBLE_SIDE, MIN_VISIBLE_SHARE = 4.0, 0.25


class Box(NamedTuple):
    """One box in plain floats, which are several times faster than a small array."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def of(cls, box: Array) -> "Box":
        return cls._make(box.tolist())

    @classmethod
    def around(cls, x: float, y: float, width: float, height: float) -> "Box":
        return cls(x - width / 2, y - height / 2, width, height)

    @property
    def middle(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2


def centre(boxes: Boxes) -> Boxes:
    return boxes[..., :2] + boxes[..., 2:] / 2


def from_centre(middle: Array, size: Array) -> Array:
    return np.concatenate([middle - size / 2, size], axis=-1)


def edges_of(boxes: Array) -> Array:
    """Left, top, right and bottom."""
    return np.concatenate([boxes[..., :2], boxes[..., :2] + boxes[..., 2:]], axis=-1)


def intersection(first: Boxes, second: Boxes) -> Boxes:
    low = first[..., :2].clip(min=second[..., :2])
    high = (first[..., :2] + first[..., 2:]).clip(max=second[..., :2] + second[..., 2:])
    return (high - low).clip(min=0).prod(-1)


def iou(first: Boxes, second: Boxes) -> Boxes:
    """Intersection over union, broadcast over the leading axes."""
    shared = intersection(first, second)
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


def checked_boxes(boxes: ArrayLike) -> Array:
    """A copy, as (N, 4) floats."""
    try:
        values = np.array(boxes, dtype=float)
    except (TypeError, ValueError):
        raise InputError("The boxes must be rows of four numbers: x, y, width, height.") from None
    if values.shape != (0,) and values.shape[1:] != (4,):
        raise InputError(f"The boxes must have the shape (N, 4); got {values.shape}.")
    if len(values) > MAX_BOXES:
        raise InputError(f"A frame may have at most {MAX_BOXES} boxes; got {len(values)}.")
    return values.reshape(-1, 4)


def visible_rows(boxes: Array, image: Array) -> Array:
    """The boxes of which the image shows enough to judge."""
    with np.errstate(all="ignore"):
        edges = edges_of(boxes).clip(0, np.tile(image.shape[1::-1], 2))
        inside = edges[:, 2:] - edges[:, :2]
        is_seen = inside.prod(1) >= MIN_VISIBLE_SHARE * boxes[:, 2:].prod(1)
        return np.flatnonzero(is_seen & (inside.min(1) >= MIN_VISIBLE_SIDE))
