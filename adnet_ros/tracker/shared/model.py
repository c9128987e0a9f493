"""One target as the `default` network knows it: a template, an online filter and look-alikes."""

import math
from collections.abc import Sequence

import numpy as np

from adnet_ros.core.actions import FREE_ASPECT_ACTIONS
from adnet_ros.core.boxes import Array, Box, centre
from adnet_ros.core.runtime import Runtime
from adnet_ros.core.window import Window
from adnet_ros.tracker.settings import SharedFeatureSettings
from adnet_ros.tracker.shared import online_filter
from adnet_ros.tracker.shared.first_views import first_template, first_views
from adnet_ros.tracker.shared.habits import Habits
from adnet_ros.tracker.shared.lookalikes import Lookalikes
from adnet_ros.tracker.shared.observation import FeatureObservation, Scene
from adnet_ros.tracker.shared.palette import Palette
from adnet_ros.tracker.shared.peaks import Peak, find_peaks, highest_near
from adnet_ros.tracker.shared.search import GLANCE_SIDE, Search
from adnet_ros.tracker.shared.thumbnail import Thumbnail

FIRST_SIDE = 192  # patch pixels

# In the target's widths and heights:
CALM_SHIFT = 0.28
MOTION_SIGMA = 0.75
LEAP = 0.5  # a peak further from the last box must also have the target's colours

DOUBT = 0.5  # and so must a peak with a lower score
RECOGNISED = 0.58  # a match with the first frame's template from which it casts no doubt
# The online filter's response to the target. Below one it learns at once; above the other, never.
SURPRISED, CONTENT = 0.45, 0.8
COLOURS_EVERY = 6  # confident frames
PROBATION = 3  # frames after a failure from which nothing is learned
FIRST_SCOUTS = 12  # places searched for look-alikes in the first frame
FIRST_FIT_STEPS, FIT_STEPS = 5, 2
# A logistic fit of "the box is on the target" to a score's margin: see benchmarks/calibration.py.
CALIBRATION_SLOPE, CALIBRATION_OFFSET = 5.7, 0.6


class SharedFeatureModel:
    actions = FREE_ASPECT_ACTIONS

    def __init__(
        self, runtime: Runtime, settings: SharedFeatureSettings, image: Array, box: Array
    ) -> None:
        self._runtime, self._settings = runtime, settings
        self._confident_frames = self._probation = 0
        self._is_calm = self._is_searching = False
        self._first_aspect = float(box[2] / box[3])
        self._habits, self._lookalikes = Habits(), Lookalikes()
        window = Window.around(box, FIRST_SIDE)
        patch, patch_box = window.crop(image), window.to_patch(box)
        self._template = first_template(runtime, image, box)
        self._palette = Palette(image, patch, patch_box)
        self._thumbnail = Thumbnail(patch, patch_box)
        self._search, self._filter = Search(self._thumbnail), online_filter.OnlineFilter()
        for view, point in (
            first_views(image, window, patch, patch_box) if settings.online_share else ()
        ):
            self._filter.add_first_view(self._run_network(view)[2], point)
            self._filter.fit(FIRST_FIT_STEPS)
        if settings.scout_every:
            self._scout(image, Box.of(box), FIRST_SCOUTS)

    @property
    def rival_score(self) -> float:
        return self._lookalikes.score_to_beat * self._habits.gain

    def probability(self, score: float, needed: float) -> float:
        return 1 / (1 + math.exp(-CALIBRATION_SLOPE * (score - needed) - CALIBRATION_OFFSET))

    def observe(self, image: Array, box: Array, failures: int, coasted: int) -> FeatureObservation:
        settings, scene = self._settings, Scene(image, Box.of(box), failures, coasted)
        prior, calm = settings.motion_prior, settings.calm_score
        was_searching, self._is_searching = self._is_searching, False
        if not was_searching:
            self._search.restart()
        elif self._search.sweeps_next:  # so that no frame has two large windows
            return self._look(scene, scene.last_box, settings.calm_window, prior)
        expected = scene.last_box if failures else self._habits.next_box(scene.last_box)
        seen = self._look(scene, expected, settings.calm_window, prior) if self._is_calm else None
        if seen is None or seen.score < calm:
            seen = self._look(scene, expected, settings.window, prior)
        self._is_calm = seen.score >= calm and seen.best.distance_to(expected) < CALM_SHIFT
        return seen

    def redetect(
        self, image: Array, box: Array, failures: int, hints: Sequence[Array]
    ) -> FeatureObservation:
        scene, looks = Scene(image, Box.of(box), failures), self._search.looks(image, box, hints)
        self._is_searching = True
        seen = [self._look(scene, Box.of(around), side) for around, side in looks]
        best = max(seen, key=lambda observation: observation.score * observation.recognition)
        self._search.found(best.start, best.score)
        return best

    def adapt(self, observation: FeatureObservation, box: Array) -> None:
        settings, scene, target = self._settings, observation.scene, Box.of(box)
        self._habits.move(scene.last_box, target, not scene.failures, scene.image.shape[1])
        self._probation = PROBATION if scene.failures else max(0, self._probation - 1)
        has_rival = self._lookalikes.see_beside(observation.peaks, target)
        if observation.score < settings.learn_score or self._probation:
            return
        self._habits.score(observation.score)
        self._confident_frames += 1 + scene.coasted

        def is_due(interval: int, delay: int = 0) -> bool:
            """The delay gives each job its own frames, so that few frames have them all."""
            return interval > 0 and (self._confident_frames - delay) % interval <= scene.coasted

        response = highest_near(observation.best, observation.response, observation.window)
        if has_rival or response < (CONTENT if is_due(settings.adapt_every) else SURPRISED):
            self._learn(observation, target)
        if settings.adapt_every and is_due(COLOURS_EVERY, delay=1):
            patch_box = observation.window.to_patch(box)
            self._palette.learn(scene.image, observation.patch, patch_box)
            self._thumbnail.learn(observation.patch, patch_box)
        if is_due(settings.scout_every, delay=2):
            self._scout(scene.image, target, 1)

    def miss(self, observation: FeatureObservation) -> None:
        self._lookalikes.follow(observation.claimed, Box.of(observation.start))

    def _learn(self, observation: FeatureObservation, target: Box) -> None:
        if self._settings.adapt_every:
            point = centre(observation.window.to_patch(np.array(target)))
            self._filter.add(
                observation.appearance, observation.response, point, self._settings.memory_rate
            )
            self._filter.fit(FIT_STEPS)

    def _scout(self, image: Array, target: Box, places: int) -> None:
        """Whatever scores well elsewhere, while the target is in view here, is not the target."""
        for place in self._thumbnail.propose(image, np.array(target), places):
            scouted = self._look(Scene(image, target), Box.of(place), GLANCE_SIDE)
            if self._lookalikes.see_beside(scouted.peaks, target):
                self._learn(scouted, target)

    def _run_network(self, patch: Array) -> tuple[Array, Array, Array]:
        offline, maps, appearance, _ = self._runtime.run("observe", patch[None], self._template)
        return offline[0], maps, online_filter.padded_features(appearance[0], patch)

    def _look(self, scene: Scene, around: Box, side: int, prior: float = 0) -> FeatureObservation:
        window = Window.around(np.array(around), side)
        patch = window.crop(scene.image)
        offline, maps, appearance = self._run_network(patch)
        response, share = self._filter.respond(appearance), self._settings.online_share
        peaks = find_peaks(share * response.clip(0, 1) + (1 - share) * offline, window)
        claimed = [peak for peak in peaks if self._lookalikes.claims(peak, scene.last_box)]
        best, score, rank = peaks[0], 0.0, 0.0
        gain = self._habits.return_gain if scene.failures else self._habits.gain
        for peak in peaks:
            offset = peak.distance_to(around) / MOTION_SIGMA
            discount = 1 - prior + prior * math.exp(-0.5 * offset**2)
            gained = peak.score * gain * (peak not in claimed)
            could_win = gained * discount > rank and gained >= self._settings.follow_score
            if could_win and _is_doubtful(peak, gained, scene):
                gained *= self._palette.agreement(
                    scene.image, patch, window.to_patch(peak.box(around))
                )
            if gained * discount > rank:
                best, score, rank = peak, gained, gained * discount
        return FeatureObservation(
            self._runtime,
            self._settings,
            scene,
            window,
            patch,
            maps,
            self._first_aspect,
            appearance,
            response,
            peaks,
            claimed,
            best,
            start=best.box(around),
            score=min(1.0, score),
            recognition=min(1.0, highest_near(best, offline, window) / RECOGNISED),
        )


def _is_doubtful(peak: Peak, score: float, scene: Scene) -> bool:
    return scene.failures > 0 or score < DOUBT or peak.distance_to(scene.last_box) > LEAP
