"""Things that resemble the target and are known not to be it, because both were seen at once."""

from dataclasses import dataclass

import numpy as np

from adnet_ros.core.boxes import Array, centre

MIN_SCORE = 0.3
MAX_KNOWN = 8
MAX_UNSEEN_LOOKS = 10
SAME_OBJECT = 0.6  # target sizes: closer peaks belong to one object
MAX_STEP = 1.0  # target sizes that a look-alike may move between two sightings
MAX_RISE = 0.15  # a peak that beats a look-alike's score by more is something else
MARGIN = 1.2  # a look-alike's score varies, so a candidate must beat the highest by this factor
DECAY = 0.9995  # of the highest score, at each confident look


@dataclass(frozen=True)
class Peaks:
    """The local maxima of a confidence map."""

    points: Array  # image pixels
    scores: Array

    def __getitem__(self, chosen: Array | slice) -> "Peaks":
        return Peaks(self.points[chosen], self.scores[chosen])


def _distances(points: Array, others: Array, box: Array) -> Array:
    """From each point to each other, in the box's widths and heights."""
    return np.sqrt((((points[:, None] - others) / box[2:]) ** 2).sum(-1))


class Lookalikes:
    def __init__(self) -> None:
        self._highest = 0.0
        self._known = Peaks(np.zeros((0, 2)), np.zeros(0))
        self._unseen = np.zeros(0)

    @property
    def score_to_beat(self) -> float:
        return self._highest * MARGIN

    def claim(self, peaks: Peaks, last_box: Array) -> Array:
        """Which peaks a known look-alike explains better than the target's last box does."""
        if not len(self._unseen):
            return np.zeros(len(peaks.scores), bool)
        reach = _distances(peaks.points, centre(last_box)[None], last_box).clip(max=MAX_STEP)
        near = _distances(peaks.points, self._known.points, last_box) < reach
        return np.any(near & (peaks.scores[:, None] < self._known.scores + MAX_RISE), axis=1)

    def see_beside(self, peaks: Peaks, target: Array) -> bool:
        """The target is in this box, so every other peak is a look-alike. Was there any?"""
        apart = _distances(peaks.points, centre(target)[None], target)[:, 0] > SAME_OBJECT
        others = peaks[apart & (peaks.scores >= MIN_SCORE)]
        self._highest = max(self._highest * DECAY, others.scores.max(initial=0))
        self.follow(others, target)
        return len(others.scores) > 0

    def follow(self, seen: Peaks, box: Array) -> None:
        """Look-alikes were seen at these peaks."""
        if not len(seen.scores) and not len(self._unseen):
            return
        moved = (_distances(self._known.points, seen.points, box) < MAX_STEP).any(1)
        kept = ~moved & (self._unseen < MAX_UNSEEN_LOOKS)
        self._known = Peaks(
            np.concatenate([seen.points, self._known.points[kept]]),
            np.concatenate([seen.scores, self._known.scores[kept]]),
        )[:MAX_KNOWN]
        self._unseen = np.append(np.zeros(len(seen.scores)), self._unseen[kept] + 1)[:MAX_KNOWN]
