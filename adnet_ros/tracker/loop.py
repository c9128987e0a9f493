"""ADNet's loop for one target: walk, score, re-detect when the score is low, and adapt."""

from dataclasses import dataclass
from typing import Generic

import numpy as np

from adnet_ros.core.boxes import MIN_SIDE, Array, centre, from_centre
from adnet_ros.tracker.protocol import Seen, TargetModel
from adnet_ros.tracker.settings import LoopSettings
from adnet_ros.tracker.track import State, Track
from adnet_ros.tracker.walk import Walk, empty_history, walk

# For so many times `lost_after`, the place where the target vanished is still its own.
GRACE = 3


@dataclass(frozen=True)
class Candidate(Generic[Seen]):
    observation: Seen
    walk: Walk
    box: Array
    confidence: float


class TargetLoop(Generic[Seen]):
    def __init__(
        self, model: TargetModel[Seen], settings: LoopSettings, image: Array, box: Array
    ) -> None:
        self._model, self._settings = model, settings
        self._image_size = image.shape[1::-1]
        self._box, self._history = box, empty_history(model.actions)
        self._failures = 0  # frames in a row without confidence
        self.track = Track.of(box, 1.0, State.TRACKING)

    @property
    def _state(self) -> State:
        if self._failures >= self._settings.lost_after:
            return State.LOST
        return State.UNCERTAIN if self._failures else State.TRACKING

    def update(self, image: Array) -> Track:
        settings, model = self._settings, self._model
        if image.shape[1::-1] != self._image_size:
            self._rescale(image.shape[1::-1])
        found, is_target = self._search(image)
        self._history = found.walk.history
        if is_target:
            self._failures, self._box = 0, found.box
            model.adapt(found.observation, found.box)
        else:
            self._failures += 1
            model.miss(found.observation)
            if self._state is State.UNCERTAIN and found.confidence >= settings.follow_confidence:
                self._box = found.box
        actions = tuple(model.actions.names[action] for action in found.walk.moves)
        self.track = Track.of(self._box, found.confidence, self._state, actions)
        return self.track

    def _search(self, image: Array) -> tuple[Candidate[Seen], bool]:
        """The best candidate, and whether to believe it. The longer the leap, the more it needs."""
        settings, model = self._settings, self._model
        to_return = max(settings.return_confidence, model.rival_confidence)
        if self._state is not State.LOST:
            to_stay = settings.keep_confidence
        elif self._failures < GRACE * settings.lost_after:
            to_stay = settings.return_confidence
        else:
            to_stay = to_return
        nearby = self._pursue(model.observe(image, self._box))
        if nearby.confidence >= to_stay or not settings.redetect:
            return nearby, nearby.confidence >= to_stay
        further = self._pursue(model.redetect(image, self._box, self._failures))
        if further.confidence >= max(
            to_return, settings.elsewhere_confidence if self._failures else 0
        ):
            return further, True
        is_better = settings.follow_redetection and further.confidence > nearby.confidence
        return further if is_better else nearby, False

    def _pursue(self, observation: Seen) -> Candidate[Seen]:
        path = walk(observation, self._model.actions, self._history, self._settings.max_steps)
        end, limit = observation.settle(path.boxes[-1]), self._image_size
        box = from_centre(centre(end).clip(0, limit), end[2:].clip(MIN_SIDE, limit))
        return Candidate(observation, path, box, observation.confidence(path.boxes[-1]))

    def _rescale(self, image_size: tuple[int, ...]) -> None:
        """The camera may have cropped rather than scaled, so the target must prove itself again."""
        scale = np.divide(image_size, self._image_size)
        size = self._box[2:] * np.sqrt(scale.prod())
        self._box = from_centre(centre(self._box) * scale, size)
        self._image_size, self._failures = image_size, GRACE * self._settings.lost_after
