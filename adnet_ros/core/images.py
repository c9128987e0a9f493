"""What counts as a usable image."""

import numpy as np

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError

MAX_SIDE = 8192


def check_size(width: int, height: int) -> None:
    if min(width, height) < 1:
        raise InputError(f"The image is empty ({width}x{height}).")
    if max(width, height) > MAX_SIDE:
        raise InputError(
            f"The image is {width}x{height}, past the limit of {MAX_SIDE} pixels a side. "
            "Scale it down."
        )


def checked_image(image: object) -> Array:
    """The image as (height, width) grey or (height, width, 3) BGR."""
    if not isinstance(image, np.ndarray):
        raise InputError(f"An image must be a NumPy array; got {type(image).__name__}.")
    if image.dtype != np.uint8:
        raise InputError(f"An image must be uint8; got {image.dtype}.")
    if image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,)):
        raise InputError(
            f"An image must be grey (height, width) or BGR (height, width, 3); got {image.shape}."
        )
    check_size(image.shape[1], image.shape[0])
    return image[..., 0] if image.shape[2:] == (1,) else image
