"""What is usual for one target: how it moves, and how well it scores."""

from collections.abc import Sequence

from adnet_ros.core.boxes import Box

MOMENTUM, VELOCITY_RATE = 0.7, 0.4
STANDARD_SCORE = 0.72  # the settings' thresholds are for a target that usually scores this
LOWEST_USUAL, HIGHEST_USUAL, SCORE_RATE = 0.55, 0.85, 0.07
STEADY_RATE = 0.01  # too slow to follow a target's fading
# In box widths from the image's left or right. A near person touches its top and bottom anyway.
AT_SIDE = 0.05
EXIT_DISCOUNT = 0.92  # on candidates for a target that was last seen there


class Habits:
    def __init__(self) -> None:
        self._velocity: Sequence[float] = (0, 0)
        self._usual_score = self._steady_score = STANDARD_SCORE
        self.gain, self._is_at_side = 1.0, False

    @property
    def return_gain(self) -> float:
        """A target fades as it leaves the picture, and what turns up next is often another."""
        if not self._is_at_side:
            return self.gain
        return EXIT_DISCOUNT * min(self.gain, _gain_for(self._steady_score))

    def next_box(self, box: Box) -> Box:
        across, down = self._velocity
        return Box(box.x + MOMENTUM * across, box.y + MOMENTUM * down, box.w, box.h)

    def move(self, last_box: Box, box: Box, is_unbroken: bool, image_width: int) -> None:
        self._is_at_side = min(box.x, image_width - box.x - box.w) < AT_SIDE * box.w
        axes = zip(self._velocity, last_box.middle, box.middle, strict=True)
        self._velocity = [
            is_unbroken * (speed + VELOCITY_RATE * (now - last - speed))
            for speed, last, now in axes
        ]

    def score(self, gained_score: float) -> None:
        """Some targets always score low and others high. `gain` evens that out."""
        score = gained_score / self.gain
        self._usual_score += SCORE_RATE * (score - self._usual_score)
        self._steady_score += STEADY_RATE * (score - self._steady_score)
        self.gain = _gain_for(self._usual_score)


def _gain_for(usual_score: float) -> float:
    return STANDARD_SCORE / min(max(usual_score, LOWEST_USUAL), HIGHEST_USUAL)
