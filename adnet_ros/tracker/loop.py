"""ADNet's loop for one target: walk, score, re-detect when the score is low, and adapt."""

from dataclasses import dataclass
from typing import Generic

import numpy as np

from adnet_ros.core.boxes import MIN_SIDE, Array, centre, from_centre, iou
from adnet_ros.tracker.protocol import Seen, TargetModel
from adnet_ros.tracker.settings import TrackerSettings
from adnet_ros.tracker.track import Box, State, Track
from adnet_ros.tracker.walk import walk


@dataclass(frozen=True)
class Candidate(Generic[Seen]):
    observation: Seen
    box: Array
    confidence: float
    actions: list[int]


class TargetLoop(Generic[Seen]):
    def __init__(
        self, model: TargetModel[Seen], settings: TrackerSettings, image: Array, box: Array
    ) -> None:
        self._model, self._settings = model, settings
        self._image_size = np.array(image.shape[1::-1])
        self._box = self._believed = box
        self._failures = 0
        self.track = Track(Box(*box.tolist()), 1.0, State.TRACKING)

    @property
    def _lost(self) -> bool:
        return self._failures >= self._settings.lost_after

    def update(self, image: Array) -> Track:
        settings, model = self._settings, self._model
        needed = settings.return_confidence if self._lost else settings.keep_confidence
        found = self._pursue(model.observe(image, self._box))
        if found.confidence < needed and settings.redetect:
            other = self._pursue(model.redetect(image, self._box, self._failures, self._lost))
            if other.confidence >= (
                settings.elsewhere_confidence if self._lost else settings.return_confidence
            ):
                found = other
        self.found = found
        if found.confidence >= needed:
            self._failures = 0
            self._box = self._believed = found.box
            model.adapt(found.observation, found.box)
        else:
            self._failures += 1
            if found.confidence >= settings.follow_confidence and not self._lost:
                self._box = found.box
        state = State.LOST if self._lost else State.UNCERTAIN if self._failures else State.TRACKING
        actions = tuple(model.actions.names[action] for action in found.actions)
        self.track = Track(Box(*self._box.tolist()), found.confidence, state, actions)
        return self.track

    def _pursue(self, observation: Seen) -> Candidate[Seen]:
        settings, start = self._settings, observation.start
        end, actions = walk(observation, self._model.actions, settings.max_steps)
        confidence = observation.confidence(end)
        middle = centre(start) + settings.position_rate * (centre(end) - centre(start))
        growth = np.log(end[2:] / start[2:])
        growth = settings.size_rate * growth.mean() + settings.aspect_rate * (
            growth - growth.mean()
        )
        size = start[2:] * np.exp(growth * confidence)
        box = from_centre(middle.clip(0, self._image_size), size.clip(MIN_SIDE, self._image_size))
        return Candidate(observation, box, confidence, actions)
