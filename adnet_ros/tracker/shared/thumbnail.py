"""A tiny picture of the target, which says cheaply where in a whole image to look first."""

from collections import deque

import cv2
import numpy as np

from adnet_ros.core.boxes import Array, centre, from_centre
from adnet_ros.core.window import Window
from adnet_ros.tracker.shared.colours import OPPONENTS

SIDE, MIN_SIDE = 7, 3  # pixels
RATE = 0.4
MAX_PIXELS = 100_000  # of the image, scaled as the thumbnail is
REMEMBERED = 14  # proposals that are not made again
_OPPONENTS = OPPONENTS * np.array([[1], [1.5], [1.5]], np.float32)  # colour counts for more


def _shrunk(image: Array, size: Array) -> Array:
    """The cost depends only on the new size."""
    twice = cv2.resize(image, tuple(2 * size))
    small = cv2.resize(twice, tuple(size), interpolation=cv2.INTER_AREA).astype(np.float32)
    return cv2.transform(small if small.ndim == 3 else np.dstack([small] * 3), _OPPONENTS)


def _picture(patch: Array, box: Array) -> Array:
    target = Window(centre(box), box[2:] / (4 * SIDE), 4 * SIDE).crop(patch)
    return _shrunk(target, np.array([SIDE, SIDE]))


class Thumbnail:
    def __init__(self, patch: Array, box: Array) -> None:
        self._picture = _picture(patch, box)
        self._proposed: deque[Array] = deque(maxlen=REMEMBERED)

    def learn(self, patch: Array, box: Array) -> None:
        self._picture += RATE * (_picture(patch, box) - self._picture)

    def start_afresh(self) -> None:
        self._proposed.clear()

    def propose(self, image: Array, box: Array, count: int) -> list[Array]:
        """Boxes of this one's size on the best matches elsewhere that were not proposed lately."""
        in_boxes = image.shape[1::-1] / box[2:]
        side = min(SIDE, int(np.sqrt(MAX_PIXELS / in_boxes.prod())))
        if side < MIN_SIDE:
            return []
        size = (in_boxes * side).round().astype(int).clip(min=side)
        picture = cv2.resize(self._picture, (side, side), interpolation=cv2.INTER_AREA)
        matches = cv2.matchTemplate(_shrunk(image, size), picture, cv2.TM_CCOEFF_NORMED)
        scale = image.shape[1::-1] / size

        def rule_out(middle: Array) -> None:
            x, y = (middle / scale - side / 2).round().astype(int).tolist()
            cv2.circle(matches, (x, y), side, -1, cv2.FILLED)

        for middle in (centre(box), *self._proposed):
            rule_out(middle)
        middles = []
        for _ in range(count):
            middles.append((np.array(cv2.minMaxLoc(matches)[3]) + side / 2) * scale)
            rule_out(middles[-1])
        self._proposed += middles
        return [from_centre(middle, box[2:]) for middle in middles]
