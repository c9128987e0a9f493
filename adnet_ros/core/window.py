"""The search window: the part of an image that the network sees, as a square patch."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from adnet_ros.core.boxes import Array, Box

TARGET_SIDE = 48  # patch pixels: the geometric mean of a target's width and height
STRIDE = 8  # patch pixels in one cell of a feature map


def cell_centres(cells: int) -> Array:
    """The (x, y) of each cell in patch pixels, as (cells, cells, 2)."""
    steps = (np.arange(cells, dtype=np.float32) + 0.5) * STRIDE
    return np.stack(np.meshgrid(steps, steps), axis=-1)


@dataclass(frozen=True)
class Window:
    middle: Array  # image pixels
    scale: Array  # image pixels in one patch pixel, along x and y
    side: int  # patch pixels

    @classmethod
    def around(cls, box: Array, side: int) -> "Window":
        """Centred on the box, which the patch shows half-way between its own shape and a square."""
        target = Box.of(box)
        scale, stretch = math.sqrt(target.w * target.h) / TARGET_SIDE, (target.w / target.h) ** 0.25
        return cls(np.array(target.middle), np.array([scale * stretch, scale / stretch]), side)

    def to_patch(self, box: Array) -> Array:
        x, y, width, height = box.tolist()
        (middle_x, middle_y), (across, down) = self.middle.tolist(), self.scale.tolist()
        left, top = (x - middle_x) / across + self.side / 2, (y - middle_y) / down + self.side / 2
        return np.array([left, top, width / across, height / down])

    def to_image(self, points: Array) -> Array:
        return (points - self.side / 2) * self.scale + self.middle

    def crop(self, image: Array, angle: float = 0.0) -> Array:
        """The patch, turned about its middle. The cost does not depend on the image's size."""
        (x, y), (across, down) = self.middle.tolist(), self.scale.tolist()
        oversampling = 2 if max(across, down) > 2 else 1  # bilinear sampling alone would alias
        side = self.side * oversampling
        cos, sin = math.cos(angle) / oversampling, math.sin(angle) / oversampling
        rows = ((cos * across, -sin * down, x), (sin * across, cos * down, y))
        patch = cv2.warpAffine(
            image,
            np.array([(a, b, middle - 0.5 - (a + b) * (side - 1) / 2) for a, b, middle in rows]),
            (side, side),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        if oversampling > 1:
            patch = cv2.resize(patch, (self.side, self.side), interpolation=cv2.INTER_AREA)
        return cv2.cvtColor(patch, cv2.COLOR_GRAY2BGR) if patch.ndim == 2 else patch
