"""One target as the `default` network knows it: a template and an online filter."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from adnet_ros.core.actions import FREE_ASPECT_ACTIONS
from adnet_ros.core.boxes import Array, centre, from_centre
from adnet_ros.core.runtime import Runtime
from adnet_ros.core.window import STRIDE, TARGET_SIDE, Window
from adnet_ros.tracker import online_filter
from adnet_ros.tracker.graphs import NO_TEMPLATE
from adnet_ros.tracker.online_filter import OnlineFilter, bump
from adnet_ros.tracker.settings import TrackerSettings

FIRST_VIEW_ANGLES = (-0.6, -0.2, 0.2, 0.6)
FIRST_VIEW_SHIFTS = ((28, 20), (-28, 20), (20, -28), (-20, -28))


@dataclass(frozen=True)
class FeatureObservation:
    runtime: Runtime
    window: Window
    start: Array
    peak_score: float
    maps: Array
    appearance: Array
    response: Array
    offline: float

    def action_logits(self, box: Array, history: Array) -> Array:
        boxes = self.window.to_patch(box).astype(np.float32)[None, None]
        return self.runtime.run("act", self.maps, boxes, history[None, None])[0][0, 0]

    def confidence(self, box: Array) -> float:
        return min(self.peak_score, 1.0)


class SharedFeatureModel:
    actions = FREE_ASPECT_ACTIONS

    def __init__(
        self,
        runtime: Runtime,
        settings: TrackerSettings,
        image: Array,
        box: Array,
        rng: np.random.Generator,
    ) -> None:
        self._runtime, self._settings, self._rng = runtime, settings, rng
        self._confident_frames = 0
        window = Window.around(box, settings.first_side)
        *_, features = runtime.run("observe", window.crop(image)[None], NO_TEMPLATE)
        patch_box = window.to_patch(box).astype(np.float32)
        (self._template,) = runtime.run("describe", features, patch_box[None])
        self._filter = OnlineFilter(settings.ridge, settings.first_share)
        for patch, point in _first_views(image, window):
            self._filter.add_first_view(self._look(patch)[2], point)
            self._filter.fit(4)
        self._filter.fit(10)

    def observe(self, image: Array, box: Array) -> FeatureObservation:
        return self._search(image, box, self._settings.motion_prior, self._settings.side)

    def redetect(
        self, image: Array, box: Array, failures: int, everywhere: bool
    ) -> FeatureObservation:
        size = box[2:]
        if everywhere:
            middle = self._rng.random(2) * image.shape[1::-1]
            return self._search(image, from_centre(middle, size), 0, self._settings.wide)
        return self._search(image, box, 0, self._settings.wide)

    def adapt(self, observation: FeatureObservation, box: Array) -> None:
        settings = self._settings
        self._confident_frames += 1
        if settings.adapt_every and self._confident_frames % settings.adapt_every == 0:
            point = centre(observation.window.to_patch(box))
            self._filter.add(
                observation.appearance, observation.response, point, settings.memory_rate
            )
            self._filter.fit(settings.fit_steps)

    def _look(self, patch: Array) -> tuple[Array, Array, Array]:
        offline, maps, appearance, _ = self._runtime.run("observe", patch[None], self._template)
        return offline[0], maps, online_filter.pad(appearance[0])

    def _search(self, image: Array, box: Array, prior: float, side: int) -> FeatureObservation:
        window = Window.around(box, side)
        MIDDLE, CELLS = np.full(2, side / 2), side // STRIDE
        NEARNESS = bump(MIDDLE, 0.75 * TARGET_SIDE, CELLS)
        offline, maps, appearance = self._look(window.crop(image))
        response = self._filter.respond(appearance)
        share = self._settings.online_share
        scores = share * np.maximum(response, 0) + (1 - share) * offline
        row, column = divmod(int((scores * (1 - prior + prior * NEARNESS)).argmax()), CELLS)
        peak = window.middle + (_refine_peak(scores, row, column) - MIDDLE) * window.scale
        return FeatureObservation(
            self._runtime,
            window,
            from_centre(peak, box[2:]),
            float(scores[row, column]),
            maps,
            appearance,
            response,
            float(offline[row, column]),
        )


def _refine_peak(scores: Array, row: int, column: int) -> Array:
    """The centre of mass around a cell, in patch pixels."""
    top, left = max(row - 1, 0), max(column - 1, 0)
    moments = cv2.moments((scores[top : row + 2, left : column + 2].astype(float) + 1e-2) ** 3)
    offset = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    return (offset + (left + 0.5, top + 0.5)) * STRIDE


def _first_views(image: Array, window: Window) -> Iterator[tuple[Array, Array]]:
    """Patches that show how the target may come to look, each with the target's centre."""
    patch, MIDDLE = window.crop(image), np.full(2, window.side / 2)
    for view in (patch, cv2.flip(patch, 1), cv2.blur(patch, (7, 1)), cv2.blur(patch, (1, 7))):
        yield view, MIDDLE
    for angle in FIRST_VIEW_ANGLES:
        yield window.crop(image, angle), MIDDLE
    for shift in FIRST_VIEW_SHIFTS:
        shifted = replace(window, middle=window.middle - shift * window.scale)
        yield shifted.crop(image), MIDDLE + shift
