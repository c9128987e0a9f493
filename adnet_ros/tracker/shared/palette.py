"""The colours that set a target apart from its surroundings: a second opinion on any leap."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from adnet_ros.core.boxes import Array, centre, from_centre

BINS = 8  # for each of B, G and R
CORE = 0.7  # of a box's width and height: its corners are mostly background
RATE = 0.15
FULL_MATCH = 0.6  # of the target's own match; a candidate below it loses confidence
ALIKE, UNLIKE_COST = 0.85, 0.7  # of two histograms' Bhattacharyya coefficient
RELIGHT = 0.15  # a larger change in the whole image's brightness is also tried undone
LENIENCE = 0.05  # lets everything pass where the target has no colours of its own

# For each colour, its slightly darker and lighter shades, as (colours, shades).
_COLOURS = np.indices([BINS] * 3).reshape(3, -1, 1) + 0.5
_SHADES = np.ravel_multi_index(
    tuple((_COLOURS * np.linspace(0.7, 1.3, 7)).astype(int)), [BINS] * 3, mode="clip"
)


def _histogram(pixels: Array) -> Array:
    counts = cv2.calcHist([pixels[::2, ::2]], [0, 1, 2], None, [BINS] * 3, [0, 256] * 3).ravel()
    return counts / counts.sum()


def _core(patch: Array, box: Array) -> Array:
    core = from_centre(centre(box), box[2:] * CORE)
    left, top = core[:2].clip(0, len(patch) - 1).astype(int)
    width, height = core[2:].astype(int) + 1
    return patch[top : top + height, left : left + width]


@dataclass(frozen=True)
class _Colours:
    target: Array
    scene: Array

    @classmethod
    def of(cls, patch: Array, box: Array) -> "_Colours":
        return cls(_histogram(_core(patch, box)), _histogram(patch))

    @cached_property
    def telling(self) -> Array:
        """How much each colour speaks for the target rather than its surroundings."""
        in_target, in_scene = self.target[_SHADES].mean(1), self.scene[_SHADES].mean(1)
        return (in_target - in_scene).clip(min=0) / (in_target + in_scene + 1e-3)

    def match(self, candidate: Array) -> float:
        return float(
            (candidate @ self.telling + LENIENCE) / (self.target @ self.telling + LENIENCE)
        )


def _brightness(image: Array) -> float:
    spacing = max(image.shape) // 32 + 1
    return float(image[::spacing, ::spacing].mean()) + 4


class Palette:
    def __init__(self, image: Array, patch: Array, box: Array) -> None:
        self._first = self._recent = _Colours.of(patch, box)
        self._brightness = _brightness(image)

    def learn(self, image: Array, patch: Array, box: Array) -> None:
        now, old = _Colours.of(patch, box), self._recent
        self._recent = _Colours(
            old.target + RATE * (now.target - old.target),
            old.scene + RATE * (now.scene - old.scene),
        )
        self._brightness += RATE * (_brightness(image) - self._brightness)

    def agreement(self, image: Array, patch: Array, box: Array) -> float:
        """1 if the box has the target's colours, as it was marked or as it was lately."""
        core, relight = _core(patch, box), self._brightness / _brightness(image)
        agreement = self._agreement(_histogram(core))
        if agreement < 1 and abs(np.log(relight)) > RELIGHT:
            return max(
                agreement, self._agreement(_histogram(cv2.convertScaleAbs(core, alpha=relight)))
            )
        return agreement

    def _agreement(self, candidate: Array) -> float:
        known = (self._first, self._recent)
        telling_match = max(each.match(candidate) for each in known)
        likeness = max(float(np.sqrt(candidate * each.target).sum()) for each in known)
        return min(1, telling_match / FULL_MATCH) * (1 - UNLIKE_COST * max(0, ALIKE - likeness))
