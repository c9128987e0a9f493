"""One run of the `default` network on one window, and what the walk reads from it."""

from dataclasses import dataclass

import cv2
import numpy as np

from adnet_ros.core.actions import FREE_ASPECT_ACTIONS
from adnet_ros.core.boxes import Array, centre, from_centre
from adnet_ros.core.runtime import Runtime
from adnet_ros.core.window import STRIDE, Window
from adnet_ros.tracker.settings import SharedFeatureSettings
from adnet_ros.tracker.shared.lookalikes import Peaks

MAX_PEAKS = 8
MIN_SHARE = 0.4  # of the highest score
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_OFFSETS = np.argwhere(_NEIGHBOURS) - 1


@dataclass(frozen=True)
class FeatureObservation:
    runtime: Runtime
    settings: SharedFeatureSettings
    image: Array
    window: Window
    patch: Array
    maps: Array  # for the policy
    appearance: Array  # for the online filter
    response: Array  # of the online filter
    peaks: Peaks
    claimed: Array  # which peaks are known look-alikes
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
        start, settings = self.start, self.settings
        middle = centre(start) + settings.position_rate * (centre(box) - centre(start))
        return from_centre(
            middle, start[2:] * (box[2:] / start[2:]) ** (settings.size_rate * self.score)
        )

    def confidence(self, box: Array) -> float:
        """Confidence is dense, and a walk stays on the peak that it started from."""
        return self.score


def find_peaks(scores: Array, window: Window) -> Peaks:
    """The highest local maxima, each placed between cells by the centre of mass around it."""
    is_peak = scores >= np.maximum(cv2.dilate(scores, _NEIGHBOURS), MIN_SHARE * scores.max())
    cells, heights = np.argwhere(is_peak), scores[is_peak]
    highest = np.argsort(-heights, kind="stable")[:MAX_PEAKS]
    around = (cells[highest, None] + _OFFSETS).clip(0, len(scores) - 1)
    mass = (scores[around[..., :1], around[..., 1:]] + 0.01) ** 3
    points = ((around * mass).sum(1) / mass.sum(1) + 0.5)[:, ::-1] * STRIDE
    return Peaks(window.to_image(points), heights[highest])
