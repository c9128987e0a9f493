"""While a target's pixels only shift, the network has nothing to add, and the box goes along."""

import cv2
import numpy as np

from adnet_ros.core.boxes import Array, Box
from adnet_ros.core.window import Window

SIDE, REACH = 20, 5  # pixels of the snapshot: across the box, and searched on each side of it
MAX_CHANGE = 0.2  # the squared difference from the snapshot, as a share of its variance
_RIM = np.pad(np.zeros((2 * REACH - 1, 2 * REACH - 1), np.uint8), 1, constant_values=1)


class Snapshot:
    """The pixels in a box that the network has just confirmed."""

    def __init__(self, image: Array, box: Box, last_box: Box) -> None:
        self._box, self._last_box, self._scale = box, last_box, np.array([box.w, box.h]) / SIDE
        self._pixels = Window(np.array(box.middle), self._scale, SIDE).crop(image)
        deviations = cv2.meanStdDev(self._pixels)[1]
        self._max_difference = MAX_CHANGE * SIDE**2 * cv2.norm(deviations, cv2.NORM_L2SQR)

    def follow(self, image: Array) -> Box | None:
        """The box in the next image, or None unless the same pixels are where it was heading."""
        box, (x, y), (last_x, last_y) = self._box, self._box.middle, self._last_box.middle
        x, y = 2 * x - last_x, 2 * y - last_y
        patch = Window(np.array([x, y]), self._scale, SIDE + 2 * REACH).crop(image)
        differences = cv2.matchTemplate(patch, self._pixels, cv2.TM_SQDIFF)
        least, _, (column, row), _ = cv2.minMaxLoc(differences)
        # A match at the rim may lie beyond it, or be one of many, as along a pole.
        if cv2.minMaxLoc(differences, _RIM)[0] <= max(least, self._max_difference):
            return None
        across, drop_across = _vertex(*differences[row, column - 1 : column + 2].tolist())
        down, drop_down = _vertex(*differences[row - 1 : row + 2, column].tolist())
        if least - drop_across - drop_down >= self._max_difference:
            return None
        x += (column + across - REACH) * box.w / SIDE
        y += (row + down - REACH) * box.h / SIDE
        self._box, self._last_box = Box.around(x, y, box.w, box.h), box
        return self._box


def _vertex(before: float, least: float, after: float) -> tuple[float, float]:
    """Of the parabola through a minimum and its neighbours: how far aside, and how much lower."""
    offset = (before - after) / (2 * (before + after - 2 * least) + 1e-6)
    return offset, (before - after) * offset / 4
