"""The local maxima of a confidence map. They are few, so plain floats beat arrays."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from adnet_ros.core.boxes import Array, Box
from adnet_ros.core.window import STRIDE, Window

MAX_PEAKS = 8
MIN_SHARE = 0.4  # of the highest score


class Peak(NamedTuple):
    x: float  # image pixels
    y: float
    score: float

    def distance(self, other: "Peak", box: Box) -> float:
        """In the box's widths and heights."""
        return math.hypot((self.x - other.x) / box.w, (self.y - other.y) / box.h)

    def distance_to(self, box: Box) -> float:
        return self.distance(Peak(*box.middle, score=0), box)

    def box(self, sized_as: Box) -> Array:
        return np.array(Box.around(self.x, self.y, sized_as.w, sized_as.h))


def find_peaks(scores: Array, window: Window) -> list[Peak]:
    """The highest first, each placed between cells by the centre of mass around it."""
    highest, side = cv2.minMaxLoc(scores)[1], len(scores)
    floor = np.maximum(cv2.dilate(scores, np.ones((3, 3), np.uint8)), MIN_SHARE * highest)
    cells = sorted((scores >= floor).ravel().nonzero()[0].tolist(), key=scores.item, reverse=True)
    peaks = []
    for row, column in (divmod(cell, side) for cell in cells[:MAX_PEAKS]):
        total = across = down = 0.0
        for y in (max(row - 1, 0), row, min(row + 1, side - 1)):
            for x in (max(column - 1, 0), column, min(column + 1, side - 1)):
                mass = (scores.item(y, x) + 0.01) ** 3
                total, across, down = total + mass, across + mass * x, down + mass * y
        point = window.to_image(np.array([across / total + 0.5, down / total + 0.5]) * STRIDE)
        peaks.append(Peak._make([*point.tolist(), scores.item(row, column)]))
    return peaks


def highest_near(peak: Peak, scores: Array, window: Window) -> float:
    """Another map's best score within a cell of the peak."""
    x, y, _, _ = window.to_patch(np.array([peak.x, peak.y, 0, 0])).tolist()
    row, column = int(y) // STRIDE, int(x) // STRIDE
    return cv2.minMaxLoc(scores[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2])[1]
