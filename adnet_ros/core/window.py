"""The search window: the part of an image that the network sees, as a square patch."""

from dataclasses import dataclass

import cv2
import numpy as np

from adnet_ros.core.boxes import Array, centre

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
        width, height = box[2:]
        stretch = (width / height) ** 0.25
        scale = np.sqrt(width * height) / TARGET_SIDE * np.array([stretch, 1 / stretch])
        return cls(centre(box), scale, side)

    def to_patch(self, box: Array) -> Array:
        corner = (box[:2] - self.middle) / self.scale + self.side / 2
        return np.concatenate([corner, box[2:] / self.scale])

    def to_image(self, points: Array) -> Array:
        return (points - self.side / 2) * self.scale + self.middle

    def crop(self, image: Array, angle: float = 0.0) -> Array:
        """The patch, turned about its middle. The cost does not depend on the image's size."""
        oversampling = 2 if self.scale.max() > 2 else 1  # bilinear sampling alone would alias
        side = self.side * oversampling
        cos, sin = np.cos(angle), np.sin(angle)
        linear = np.array([[cos, -sin], [sin, cos]]) * self.scale / oversampling
        shift = self.middle - 0.5 - linear.sum(1) * (side / 2 - 0.5)
        patch = cv2.warpAffine(
            image,
            np.column_stack([linear, shift]),
            (side, side),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        if oversampling > 1:
            patch = cv2.resize(patch, (self.side, self.side), interpolation=cv2.INTER_AREA)
        return cv2.cvtColor(patch, cv2.COLOR_GRAY2BGR) if patch.ndim == 2 else patch
