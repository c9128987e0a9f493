"""What is usual for one target: how it moves, and how well it scores."""

from collections.abc import Sequence

from adnet_ros.core.boxes import Box

MOMENTUM, VELOCITY_RATE = 0.7, 0.4
STANDARD_SCORE = 0.72  # the settings' thresholds are for a target that usually scores this
LOWEST_USUAL, HIGHEST_USUAL, SCORE_RATE = 0.55, 0.85, 0.07


class Habits:
    def __init__(self) -> None:
        self._velocity: Sequence[float] = (0, 0)
        self._usual_score, self.gain = STANDARD_SCORE, 1.0

    def next_box(self, box: Box) -> Box:
        across, down = self._velocity
        return Box(box.x + MOMENTUM * across, box.y + MOMENTUM * down, box.w, box.h)

    def move(self, last_box: Box, box: Box, is_unbroken: bool) -> None:
        axes = zip(self._velocity, last_box.middle, box.middle, strict=True)
        self._velocity = [
            is_unbroken * (speed + VELOCITY_RATE * (now - last - speed))
            for speed, last, now in axes
        ]

    def score(self, gained_score: float) -> None:
        """Some targets always score low and others high. `gain` evens that out."""
        self._usual_score += SCORE_RATE * (gained_score / self.gain - self._usual_score)
        self.gain = STANDARD_SCORE / min(max(self._usual_score, LOWEST_USUAL), HIGHEST_USUAL)
