"""One target as the `default` network knows it: a template, an online filter and look-alikes."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from adnet_ros.core.actions import FREE_ASPECT_ACTIONS
from adnet_ros.core.boxes import Array, centre, from_centre
from adnet_ros.core.runtime import Runtime
from adnet_ros.core.window import TARGET_SIDE, Window
from adnet_ros.tracker.settings import SharedFeatureSettings
from adnet_ros.tracker.shared import online_filter
from adnet_ros.tracker.shared.graphs import NO_TEMPLATE
from adnet_ros.tracker.shared.lookalikes import Lookalikes
from adnet_ros.tracker.shared.observation import FeatureObservation, find_peaks
from adnet_ros.tracker.shared.palette import Palette
from adnet_ros.tracker.shared.sweep import Sweep

# In patch pixels, of which a target has TARGET_SIDE:
CALM_SIDE, USUAL_SIDE, WIDE_SIDE = 128, 192, 224
CALM_SHIFT = 16
MOTION_SIGMA = 0.75 * TARGET_SIDE
FIRST_VIEW_SHIFTS = ((28, 20), (-28, 20), (20, -28), (-20, -28))

FIRST_VIEW_ANGLES = (-0.6, -0.2, 0.2, 0.6)
LEAP = 0.5  # target sizes; a peak further from the last box must also have the target's colours
FIRST_SCOUTS = 12  # the most windows searched for look-alikes in the first frame
FIRST_FIT_STEPS, FIT_STEPS = 5, 2


class SharedFeatureModel:
    actions = FREE_ASPECT_ACTIONS

    def __init__(
        self, runtime: Runtime, settings: SharedFeatureSettings, image: Array, box: Array
    ) -> None:
        self._runtime, self._settings = runtime, settings
        self._confident_frames = 0
        self._is_calm = self._has_missed = False
        self._lookalikes = Lookalikes()
        self._search_sweep, self._scout_sweep = Sweep(WIDE_SIDE), Sweep(USUAL_SIDE, scales=(1,))
        window = Window.around(box, USUAL_SIDE)
        *_, features = runtime.run("observe", window.crop(image)[None], NO_TEMPLATE)
        patch_box = window.to_patch(box).astype(np.float32)
        (self._template,) = runtime.run("describe", features, patch_box[None])
        self._palette = Palette(window.crop(image), patch_box)
        self._filter = online_filter.OnlineFilter()
        for patch, point in _first_views(image, window) if settings.online_share else ():
            self._filter.add_first_view(self._run_network(patch)[2], point)
            self._filter.fit(FIRST_FIT_STEPS)
        for _ in range(FIRST_SCOUTS if settings.scout_every else 0):
            self._scout(image, box)
            if self._scout_sweep.is_complete:
                break

    @property
    def rival_confidence(self) -> float:
        return self._lookalikes.score_to_beat

    def observe(self, image: Array, box: Array) -> FeatureObservation:
        prior, calm = self._settings.motion_prior, self._settings.calm_confidence
        seen = self._look(image, box, CALM_SIDE, prior) if self._is_calm else None
        if seen is None or seen.score < calm:
            seen = self._look(image, box, USUAL_SIDE, prior)
        shift = np.abs(centre(seen.start) - centre(box)) / seen.window.scale
        self._is_calm = seen.score >= calm and shift.max() < CALM_SHIFT
        return seen

    def redetect(self, image: Array, box: Array, failures: int) -> FeatureObservation:
        if not failures:
            self._search_sweep.restart()
            return self._look(image, box, WIDE_SIDE)
        return self._look(image, box, WIDE_SIDE, around=self._search_sweep.next_box(image, box))

    def adapt(self, observation: FeatureObservation, box: Array) -> None:
        settings = self._settings
        self._has_missed = False
        has_rival = self._lookalikes.see_beside(observation.peaks, box)
        if observation.score < settings.learn_confidence:
            return
        self._confident_frames += 1
        if has_rival or self._is_due(settings.adapt_every):
            self._learn(observation, box)
            self._palette.learn(observation.patch, observation.window.to_patch(box))
        if self._is_due(settings.scout_every):
            self._scout(observation.image, box)

    def _is_due(self, interval: int) -> bool:
        return interval > 0 and self._confident_frames % interval == 0

    def _learn(self, observation: FeatureObservation, box: Array) -> None:
        if self._settings.adapt_every:
            point, rate = centre(observation.window.to_patch(box)), self._settings.memory_rate
            self._filter.add(observation.appearance, observation.response, point, rate)
            self._filter.fit(FIT_STEPS)

    def _scout(self, image: Array, box: Array) -> None:
        """Whatever scores well elsewhere, while the target is in view here, is not the target."""
        scouted = self._look(image, box, USUAL_SIDE, around=self._scout_sweep.next_box(image, box))
        if self._lookalikes.see_beside(scouted.peaks, box):
            self._learn(scouted, box)

    def miss(self, observation: FeatureObservation) -> None:
        self._has_missed = True
        self._lookalikes.follow(observation.peaks[observation.claimed], observation.start)

    def _run_network(self, patch: Array) -> tuple[Array, Array, Array]:
        offline, maps, appearance, _ = self._runtime.run("observe", patch[None], self._template)
        return offline[0], maps, online_filter.pad(appearance[0])

    def _look(
        self,
        image: Array,
        last_box: Array,
        side: int,
        prior: float = 0,
        around: Array | None = None,
    ) -> FeatureObservation:
        around = last_box if around is None else around
        window = Window.around(around, side)
        patch = window.crop(image)
        offline, maps, appearance = self._run_network(patch)
        response = self._filter.respond(appearance)
        share = self._settings.online_share
        peaks = find_peaks(share * response.clip(0, 1) + (1 - share) * offline, window)
        claimed = self._lookalikes.claim(peaks, last_box)
        scores = peaks.scores * ~claimed
        leaps = (np.abs(peaks.points - centre(last_box)) > LEAP * last_box[2:]).any(1)
        leaps |= self._has_missed
        could_win = scores >= scores[~leaps].max(initial=self._settings.follow_confidence)
        for at in np.flatnonzero(leaps & could_win):
            candidate = window.to_patch(from_centre(peaks.points[at], around[2:]))
            scores[at] *= self._palette.agreement(patch, candidate)
        offsets = (peaks.points - window.middle) / window.scale
        nearness = np.exp(-0.5 * (offsets**2).sum(1) / MOTION_SIGMA**2)
        best = (scores * (1 - prior + prior * nearness)).argmax()
        return FeatureObservation(
            self._runtime,
            self._settings,
            image,
            window,
            patch,
            maps,
            appearance,
            response,
            peaks,
            claimed,
            start=from_centre(peaks.points[best], around[2:]),
            score=float(scores[best]),
        )


def _first_views(image: Array, window: Window) -> Iterator[tuple[Array, Array]]:
    """Patches that show how the target may come to look, each with the target's centre."""
    patch, middle = window.crop(image), np.full(2, window.side / 2)
    for view in (patch, cv2.flip(patch, 1), cv2.blur(patch, (7, 1)), cv2.blur(patch, (1, 7))):
        yield view, middle
    for angle in FIRST_VIEW_ANGLES:
        yield window.crop(image, angle), middle
    for shift in FIRST_VIEW_SHIFTS:
        shifted = replace(window, middle=window.middle - shift * window.scale)
        yield shifted.crop(image), middle + shift
