"""What is usual for one target: how it moves, and how well it scores."""

import numpy as np

from adnet_ros.core.boxes import Array, centre

MOMENTUM, VELOCITY_RATE = 0.7, 0.4
STANDARD_SCORE = 0.72  # the settings' thresholds are for a target that usually scores this
LOWEST_USUAL, HIGHEST_USUAL, SCORE_RATE = 0.55, 0.85, 0.07


class Habits:
    def __init__(self, box: Array) -> None:
        self._middle, self._velocity = centre(box), np.zeros(4)
        self._usual_score, self.gain = STANDARD_SCORE, 1.0

    def next_box(self, box: Array) -> Array:
        return box + MOMENTUM * self._velocity

    def move(self, box: Array, is_unbroken: bool) -> None:
        middle, velocity = centre(box), self._velocity[:2]
        velocity += VELOCITY_RATE * (middle - self._middle - velocity)
        velocity *= is_unbroken
        self._middle = middle

    def score(self, gained_score: float) -> None:
        """Some targets always score low and others high. `gain` evens that out."""
        self._usual_score += SCORE_RATE * (gained_score / self.gain - self._usual_score)
        self.gain = STANDARD_SCORE / min(max(self._usual_score, LOWEST_USUAL), HIGHEST_USUAL)
