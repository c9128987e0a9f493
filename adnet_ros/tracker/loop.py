"""ADNet's loop for one target: walk, score, re-detect when the score is low, and adapt."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic

import numpy as np

from adnet_ros.core.boxes import MIN_SIDE, Array, Box, centre, from_centre
from adnet_ros.tracker.coasting import Snapshot
from adnet_ros.tracker.protocol import Seen, TargetModel
from adnet_ros.tracker.settings import LoopSettings
from adnet_ros.tracker.track import State, Track
from adnet_ros.tracker.walk import Walk, empty_history, walk

# For so many times `lost_after`, the place where the target vanished is still its own.
GRACE = 3
COAST_SCORE = 0.6  # from here up, the next frames may go without the network
MAX_DOUBTS = 45  # frames
NEAR, FAR = 0.3, 1.0  # target sizes from the last box that was believed


@dataclass(frozen=True)
class Candidate(Generic[Seen]):
    observation: Seen
    walk: Walk
    box: Array
    score: float
    needed_to_follow: float  # given where and when it was found
    needed: float  # to be believed

    @property
    def checked_score(self) -> float:
        """Online learning can come to like the wrong thing, so the original has a say."""
        return self.score * self.observation.recognition

    @property
    def is_believed(self) -> bool:
        return self.checked_score >= self.needed


class TargetLoop(Generic[Seen]):
    def __init__(
        self, model: TargetModel[Seen], settings: LoopSettings, image: Array, box: Array
    ) -> None:
        self._model, self._settings = model, settings
        self._image_size = image.shape[1::-1]
        self._box = self._believed = box
        self._history = empty_history(model.actions)
        self._failures = 0  # frames since a candidate was believed
        self._misses = 0  # of those: the frames without a plausible one, less those with one
        self._doubts = 0  # frames in a row for which an unrecognised one was borne with
        self._snapshot: Snapshot | None = None
        self._coasted = 0  # frames since the network last looked
        self.track = Track.of(box, 1.0, State.TRACKING)

    @property
    def _state(self) -> State:
        if self._misses >= self._settings.lost_after:
            return State.LOST
        return State.UNCERTAIN if self._failures or self._doubts else State.TRACKING

    def update(self, image: Array, hints: Sequence[Array] = ()) -> Track:
        if image.shape[1::-1] != self._image_size:
            self._rescale(image.shape[1::-1])
        self.track = self._coast(image) or self._look(image, hints)
        return self.track

    def _coast(self, image: Array) -> Track | None:
        if self._snapshot is None or self._coasted >= self._settings.coast_frames:
            return None
        if (box := self._snapshot.follow(image)) is None:
            return None
        self._box = self._believed = _within(box, *self._image_size)
        self._coasted += 1
        return Track.of(self._box, self.track.confidence, State.TRACKING)

    def _look(self, image: Array, hints: Sequence[Array]) -> Track:
        model, last = self._model, self.track
        found = self._search(image, hints)
        self._history = found.walk.history
        if found.is_believed or self._is_borne_with(found):
            self._doubts = 0 if found.is_believed else self._doubts + 1
            self._failures = self._misses = 0
            self._box = self._believed = found.box
            model.adapt(found.observation, found.box)
        else:
            self._fail(found)
            model.miss(found.observation)
        actions = tuple(model.actions.names[action] for action in found.walk.moves)
        confidence = model.probability(found.checked_score, found.needed)
        self._snapshot, self._coasted = None, 0
        is_sure = found.is_believed and found.checked_score >= COAST_SCORE
        if self._settings.coast_frames and is_sure and last.state is State.TRACKING:
            self._snapshot = Snapshot(image, Box.of(found.box), last.box)
        return Track.of(self._box, confidence, self._state, actions)

    def _is_borne_with(self, found: Candidate[Seen]) -> bool:
        """A target that turns looks strange for a while. It is followed, but as `UNCERTAIN`."""
        return (
            not self._failures
            and self._doubts < MAX_DOUBTS
            and found.score >= found.needed_to_follow
        )

    def _fail(self, found: Candidate[Seen]) -> None:
        """What would have kept the track, but is too weak to regain it, is watched as a guess."""
        settings = self._settings
        self._failures += 1
        if found.score >= settings.keep_score:
            self._misses = max(0, self._misses - 1)
        else:
            self._misses = min(settings.lost_after, self._misses + 1)
        if self._state is State.UNCERTAIN and found.score >= settings.follow_score:
            self._box = found.box

    def _search(self, image: Array, hints: Sequence[Array]) -> Candidate[Seen]:
        settings, model = self._settings, self._model
        nearby = self._pursue(model.observe(image, self._box, self._failures, self._coasted))
        unsure = self._failures or self._doubts
        may_search = settings.redetect and unsure >= settings.redetect_after
        # What has long been borne with may be an occluder, with the target in view elsewhere.
        is_enough = nearby.is_believed or (self._is_borne_with(nearby) and not self._doubts)
        if is_enough or not may_search:
            return nearby
        further = self._pursue(model.redetect(image, self._box, unsure, hints))
        is_better = settings.follow_redetection and further.score > nearby.score
        return further if further.is_believed or is_better else nearby

    def _pursue(self, observation: Seen) -> Candidate[Seen]:
        path = walk(observation, self._model.actions, self._history, self._settings.max_steps)
        box = _within(Box.of(observation.settle(path.boxes[-1])), *self._image_size)
        score = observation.confidence(path.boxes[-1])
        needed = self._needed_at(Box.of(box))
        to_believe = max(needed, self._settings.return_score) if self._doubts else needed
        return Candidate(observation, path, box, score, needed, to_believe)

    def _needed_at(self, box: Box) -> float:
        """The longer the absence and the leap, the more a candidate needs."""
        settings, believed = self._settings, Box.of(self._believed)
        to_return = max(settings.return_score, self._model.rival_score)
        elsewhere = max(to_return, settings.elsewhere_score)
        if not self._failures:
            near, far = settings.keep_score, elsewhere if self._doubts else to_return
        else:
            is_recent = self._failures < GRACE * settings.lost_after
            near = settings.return_score if is_recent else to_return
            far = elsewhere
        leap = math.dist(box.middle, believed.middle) / math.sqrt(believed.w * believed.h)
        return near + (far - near) * min(max((leap - NEAR) / (FAR - NEAR), 0), 1)

    def _rescale(self, image_size: tuple[int, ...]) -> None:
        """The camera may have cropped rather than scaled, so the target must prove itself again."""
        scale, lost_after = np.divide(image_size, self._image_size), self._settings.lost_after
        size = self._box[2:] * np.sqrt(scale.prod())
        self._snapshot = None
        self._box = self._believed = from_centre(centre(self._box) * scale, size)
        self._image_size, self._failures, self._misses = image_size, GRACE * lost_after, lost_after


def _within(box: Box, width: int, height: int) -> Array:
    """With its centre in the image, and no larger than that."""
    x, y = box.middle
    size = min(max(box.w, MIN_SIDE), width), min(max(box.h, MIN_SIDE), height)
    return np.array(Box.around(min(max(x, 0), width), min(max(y, 0), height), *size))
