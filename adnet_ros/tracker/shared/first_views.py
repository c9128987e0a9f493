"""How a target may come to look, guessed from the one frame in which it was marked."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from adnet_ros.core.boxes import Array, edges_of
from adnet_ros.core.runtime import Runtime
from adnet_ros.core.window import Window
from adnet_ros.tracker.shared.graphs import NO_TEMPLATE

ANGLES = (-1.2, -0.7, -0.3, 0.3, 0.7, 1.2)
SHIFTS = ((28, 20), (-28, 20), (20, -28), (-20, -28))  # patch pixels
TEMPLATE_SIDE = 128
TEMPLATE_SHIFTS = ((0, 0), (4, 4), (-4, 4), (4, -4), (8, 8), (-8, 0))


def first_template(runtime: Runtime, image: Array, box: Array) -> Array:
    """Averaged over shifts, so that it does not depend on how the box falls on the cells."""
    templates = []
    for shift in TEMPLATE_SHIFTS:
        window = _shifted(Window.around(box, TEMPLATE_SIDE), shift)
        *_, features = runtime.run("observe", window.crop(image)[None], NO_TEMPLATE)
        templates += runtime.run(
            "describe", features, window.to_patch(box)[None].astype(np.float32)
        )
    mean = np.mean(templates, axis=0)
    return mean / (np.linalg.norm(mean, axis=1, keepdims=True) + 1e-6)


def _shifted(window: Window, shift: tuple[int, int]) -> Window:
    """The target is that much further right and down in the patch."""
    return replace(window, middle=window.middle - shift * window.scale)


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
        yield _shifted(window, shift).crop(image), middle + shift
    # Otherwise its surroundings are learned as part of it, and it is not known elsewhere.
    left, top, right, bottom = edges_of(box).round().astype(int).clip(0)
    other = np.roll(patch, window.side // 3, (0, 1))
    for backdrop in (cv2.flip(other, 0), 255 - cv2.flip(other, -1), cv2.transpose(other) // 3):
        backdrop[top:bottom, left:right] = patch[top:bottom, left:right]
        yield backdrop, middle
