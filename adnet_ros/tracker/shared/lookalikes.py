"""Things that resemble the target and are known not to be it, because both were seen at once."""

from adnet_ros.core.boxes import Box
from adnet_ros.tracker.shared.peaks import Peak

MIN_SCORE = 0.3
MAX_KNOWN = 8
MAX_UNSEEN_LOOKS = 10
SAME_OBJECT = 0.6  # target sizes: closer peaks belong to one object
MAX_STEP = 1.0  # target sizes that a look-alike may move between two sightings
MAX_RISE = 0.15  # a peak that beats a look-alike's score by more is something else
MARGIN = 1.2  # a look-alike's score varies, so a candidate must beat the highest by this factor
DECAY = 0.9995  # of the highest score, at each confident look


class Lookalikes:
    def __init__(self) -> None:
        self._highest = 0.0
        self._known: list[tuple[Peak, int]] = []  # each with the looks since it was seen

    @property
    def score_to_beat(self) -> float:
        return self._highest * MARGIN

    def claims(self, peak: Peak, last_box: Box) -> bool:
        """Whether a known look-alike explains the peak better than the target's last box does."""
        reach = min(MAX_STEP, peak.distance_to(last_box))
        return any(
            peak.distance(known, last_box) < reach and peak.score < known.score + MAX_RISE
            for known, _ in self._known
        )

    def see_beside(self, peaks: list[Peak], target: Box) -> bool:
        """The target is in this box, so every other peak is a look-alike. Was there any?"""
        others = [
            peak
            for peak in peaks
            if peak.score >= MIN_SCORE and peak.distance_to(target) > SAME_OBJECT
        ]
        self._highest = max([self._highest * DECAY, *(peak.score for peak in others)])
        self.follow(others, target)
        return bool(others)

    def follow(self, seen: list[Peak], box: Box) -> None:
        """Look-alikes were seen at these peaks."""
        unseen = [
            (known, looks + 1)
            for known, looks in self._known
            if looks < MAX_UNSEEN_LOOKS and all(known.distance(p, box) >= MAX_STEP for p in seen)
        ]
        self._known = [*((peak, 0) for peak in seen), *unseen][:MAX_KNOWN]
