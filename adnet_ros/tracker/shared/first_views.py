"""How a target may come to look, guessed from the one frame in which it was marked."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from adnet_ros.core.boxes import Array, edges_of
from adnet_ros.core.window import Window

ANGLES = (-1.2, -0.7, -0.3, 0.3, 0.7, 1.2)
SHIFTS = ((28, 20), (-28, 20), (20, -28), (-20, -28))  # patch pixels


def first_views(
    image: Array, window: Window, patch: Array, box: Array
) -> Iterator[tuple[Array, Array]]:
    """Patches like the window's own, in which the target is at `box`, each with its centre."""
    middle = np.full(2, window.side / 2)
    for view in (patch, cv2.flip(patch, 1), cv2.blur(patch, (7, 1)), cv2.blur(patch, (1, 7))):
        yield view, middle
    for angle in ANGLES:
        yield window.crop(image, angle), middle
    for shift in SHIFTS:
        shifted = replace(window, middle=window.middle - shift * window.scale)
        yield shifted.crop(image), middle + shift
    # Otherwise its surroundings are learned as part of it, and it is not known elsewhere.
    left, top, right, bottom = edges_of(box).round().astype(int).clip(0)
    other = np.roll(patch, window.side // 3, (0, 1))
    for backdrop in (cv2.flip(other, 0), 255 - cv2.flip(other, -1), cv2.transpose(other) // 3):
        backdrop[top:bottom, left:right] = patch[top:bottom, left:right]
        yield backdrop, middle
