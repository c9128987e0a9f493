"""One run of the `default` network on one window, and what the walk reads from it."""

import math
from dataclasses import dataclass

import numpy as np

from adnet_ros.core.actions import FREE_ASPECT_ACTIONS
from adnet_ros.core.boxes import Array, Box
from adnet_ros.core.runtime import Runtime
from adnet_ros.core.window import Window
from adnet_ros.tracker.settings import SharedFeatureSettings
from adnet_ros.tracker.shared.peaks import Peak

# How far a walk is drawn to the marked shape: a share of the log of their ratio, and its limit.
ASPECT_PULL, MAX_ASPECT_PULL = 0.25, 0.06


@dataclass(frozen=True)
class Scene:
    """A frame, and where the target stood before it."""

    image: Array
    last_box: Box
    failures: int = 0
    coasted: int = 0


@dataclass(frozen=True)
class FeatureObservation:
    runtime: Runtime
    settings: SharedFeatureSettings
    scene: Scene
    window: Window
    patch: Array
    maps: Array  # for the policy
    first_aspect: float  # the marked box's width over its height
    appearance: Array  # for the online filter
    response: Array  # of the online filter
    peaks: list[Peak]
    claimed: list[Peak]  # those that are known look-alikes
    best: Peak
    start: Array
    score: float
    recognition: float

    def policy_inputs(self, box: Array, history: Array) -> tuple[Array, ...]:
        boxes = self.window.to_patch(box).astype(np.float32)
        return self.maps, boxes[None, None], history[None, None]

    def action_logits(self, box: Array, history: Array) -> Array:
        if self.score < self.settings.follow_score:  # nothing is there to walk to
            return FREE_ASPECT_ACTIONS.one_hot[FREE_ASPECT_ACTIONS.stop]
        return self.runtime.run("act", *self.policy_inputs(box, history))[0][0, 0]

    def settle(self, box: Array) -> Array:
        """Only part of the walk is taken, since one frame's errors would otherwise stay."""
        start, end = Box.of(self.start), _nearer_to(self.first_aspect, Box.of(box))
        shift, frames = self.settings.position_rate, 1 + self.scene.coasted
        growth = 1 - (1 - self.settings.size_rate * self.score) ** frames
        (x, y), (end_x, end_y) = start.middle, end.middle
        width, height = start.w * (end.w / start.w) ** growth, start.h * (end.h / start.h) ** growth
        return np.array(Box.around(x + shift * (end_x - x), y + shift * (end_y - y), width, height))

    def confidence(self, box: Array) -> float:
        """Confidence is dense, and a walk stays on the peak that it started from."""
        return self.score


def _nearer_to(aspect: float, box: Box) -> Box:
    """A small change of shape is more often our error than the target's doing."""
    pull = ASPECT_PULL * math.log(aspect * box.h / box.w)
    stretch = math.exp(min(max(pull, -MAX_ASPECT_PULL), MAX_ASPECT_PULL) / 2)
    return Box.around(*box.middle, box.w * stretch, box.h / stretch)
