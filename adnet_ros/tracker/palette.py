"""The colours that set a target apart from its surroundings: a second opinion on any leap."""

import cv2
import numpy as np

from adnet_ros.core.boxes import Array, centre, from_centre

BINS = 8  # for each of B, G and R
CORE = 0.7  # of a box's width and height: its corners are mostly background
RATE = 0.05
FULL_MATCH = 0.7  # of the target's own match; a candidate below it loses confidence


def _histogram(patch: Array, box: Array | None = None) -> Array:
    if box is not None:
        core = from_centre(centre(box), box[2:] * CORE)
        left, top = core[:2].clip(0, len(patch) - 1).astype(int)
        width, height = core[2:].astype(int) + 1
        patch = patch[top : top + height, left : left + width]
    counts = cv2.calcHist([patch[::2, ::2]], [0, 1, 2], None, [BINS] * 3, [0, 256] * 3).ravel()
    return counts / counts.sum()


def _spread() -> Array:
    """Shares each colour with slightly darker and lighter ones."""
    colours = np.indices([BINS] * 3).reshape(3, -1).T + 0.5
    gains = np.linspace(0.7, 1.3, 7)[:, None, None]
    shaded = np.ravel_multi_index(tuple((colours * gains).astype(int).T), [BINS] * 3, mode="clip")
    return shaded


_SHADES = _spread()


class Palette:
    def __init__(self, patch: Array, box: Array) -> None:
        self._first = np.stack([_histogram(patch, box), _histogram(patch)])
        self._recent = self._first.copy()

    def learn(self, patch: Array, box: Array) -> None:
        self._recent += RATE * (
            np.stack([_histogram(patch, box), _histogram(patch)]) - self._recent
        )

    def agreement(self, patch: Array, box: Array) -> float:
        """1 if the box has the target's colours, as it was marked or as it was lately."""
        candidate, best = _histogram(patch, box), 0.0
        for target, surroundings in (self._first, self._recent):
            like_target, like_rest = target[_SHADES].mean(1), surroundings[_SHADES].mean(1)
            telling = like_target / (like_target + like_rest + 1e-3)
            best = max(best, float(candidate @ telling / (target @ telling)))
        return min(1.0, best / FULL_MATCH)
