"""One target as the `default` network knows it: a template, an online filter and look-alikes."""

import math
from collections.abc import Sequence

import numpy as np

from adnet_ros.core.actions import FREE_ASPECT_ACTIONS
from adnet_ros.core.boxes import Array, centre, from_centre
from adnet_ros.core.runtime import Runtime
from adnet_ros.core.window import STRIDE, TARGET_SIDE, Window
from adnet_ros.tracker.settings import SharedFeatureSettings
from adnet_ros.tracker.shared import online_filter
from adnet_ros.tracker.shared.first_views import first_views
from adnet_ros.tracker.shared.graphs import NO_TEMPLATE
from adnet_ros.tracker.shared.habits import Habits
from adnet_ros.tracker.shared.lookalikes import Lookalikes
from adnet_ros.tracker.shared.observation import FeatureObservation, find_peaks
from adnet_ros.tracker.shared.palette import Palette
from adnet_ros.tracker.shared.search import GLANCE_SIDE, Search
from adnet_ros.tracker.shared.thumbnail import Thumbnail

# In patch pixels, of which a target has TARGET_SIDE:
FIRST_SIDE = 192
CALM_SHIFT = 12
MOTION_SIGMA = 0.75 * TARGET_SIDE

LEAP = 0.5  # target sizes; a peak further from the last box must also have the target's colours
DOUBT = 0.5  # and so must a peak with a lower score
RECOGNISED = 0.58  # a match with the first frame's template from which it casts no doubt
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
        self._learned_frames = self._failures = self._probation = 0
        self._is_calm = False
        self._habits, self._lookalikes = Habits(box), Lookalikes()
        window = Window.around(box, FIRST_SIDE)
        patch, patch_box = window.crop(image), window.to_patch(box).astype(np.float32)
        *_, features = runtime.run("observe", patch[None], NO_TEMPLATE)
        (self._template,) = runtime.run("describe", features, patch_box[None])
        self._palette = Palette(image, patch, patch_box)
        self._thumbnail = Thumbnail(patch, patch_box)
        self._search, self._filter = Search(self._thumbnail), online_filter.OnlineFilter()
        for view, point in (
            first_views(image, window, patch, patch_box) if settings.online_share else ()
        ):
            self._filter.add_first_view(self._run_network(view)[2], point)
            self._filter.fit(FIRST_FIT_STEPS)
        if settings.scout_every:
            self._scout(image, box, FIRST_SCOUTS)

    @property
    def rival_score(self) -> float:
        return self._lookalikes.score_to_beat * self._habits.gain

    def probability(self, score: float, needed: float) -> float:
        return 1 / (1 + math.exp(-CALIBRATION_SLOPE * (score - needed) - CALIBRATION_OFFSET))

    def observe(self, image: Array, box: Array, failures: int) -> FeatureObservation:
        settings, self._failures = self._settings, failures
        prior, calm = settings.motion_prior, settings.calm_score
        if not failures:
            self._search.restart()
        elif self._search.sweeps_next:  # so that no frame has two large windows
            return self._look(image, box, settings.calm_window, prior)
        expected = box if failures else self._habits.next_box(box)
        seen = self._look(image, expected, settings.calm_window, prior) if self._is_calm else None
        if seen is None or seen.score < calm:
            seen = self._look(image, expected, settings.window, prior)
        shift = np.abs(centre(seen.start) - seen.window.middle) / seen.window.scale
        self._is_calm = seen.score >= calm and shift.max() < CALM_SHIFT
        return seen

    def redetect(
        self, image: Array, box: Array, failures: int, hints: Sequence[Array]
    ) -> FeatureObservation:
        looks = self._search.looks(image, box, hints)
        seen = [self._look(image, box, side, around=around) for around, side in looks]
        best = max(seen, key=lambda observation: observation.score * observation.recognition)
        self._search.found(best.start, best.score)
        return best

    def adapt(self, observation: FeatureObservation, box: Array) -> None:
        settings = self._settings
        self._habits.move(box, is_unbroken=not self._failures)
        self._probation = PROBATION if self._failures else max(0, self._probation - 1)
        self._failures = 0
        has_rival = self._lookalikes.see_beside(observation.peaks, box)
        if observation.score < settings.learn_score or self._probation:
            return
        self._habits.score(observation.score)
        self._learned_frames += 1
        if has_rival or self._is_due(settings.adapt_every):
            self._learn(observation, box)
        # Each job has its own frames, so that no frame has them all.
        if self._is_due(2 * settings.adapt_every, delay=1):
            patch_box = observation.window.to_patch(box)
            self._palette.learn(observation.image, observation.patch, patch_box)
            self._thumbnail.learn(observation.patch, patch_box)
        if self._is_due(settings.scout_every, delay=2):
            self._scout(observation.image, box, 1)

    def miss(self, observation: FeatureObservation) -> None:
        self._lookalikes.follow(observation.peaks[observation.claimed], observation.start)

    def _is_due(self, interval: int, delay: int = 0) -> bool:
        return interval > 0 and (self._learned_frames - delay) % interval == 0

    def _learn(self, observation: FeatureObservation, box: Array) -> None:
        if self._settings.adapt_every:
            point, rate = centre(observation.window.to_patch(box)), self._settings.memory_rate
            self._filter.add(observation.appearance, observation.response, point, rate)
            self._filter.fit(FIT_STEPS)

    def _scout(self, image: Array, box: Array, places: int) -> None:
        """Whatever scores well elsewhere, while the target is in view here, is not the target."""
        for place in self._thumbnail.propose(image, box, places):
            scouted = self._look(image, box, GLANCE_SIDE, around=place)
            if self._lookalikes.see_beside(scouted.peaks, box):
                self._learn(scouted, box)

    def _run_network(self, patch: Array) -> tuple[Array, Array, Array]:
        offline, maps, appearance, _ = self._runtime.run("observe", patch[None], self._template)
        return offline[0], maps, online_filter.padded_features(appearance[0], patch)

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
        mixed = share * response.clip(0, 1) + (1 - share) * offline
        peaks = find_peaks(mixed, window)
        claimed = self._lookalikes.claim(peaks, last_box)
        scores = peaks.scores * ~claimed * self._habits.gain
        doubtful = (np.abs(peaks.points - centre(last_box)) > LEAP * last_box[2:]).any(1)
        doubtful |= scores < (np.inf if self._failures else DOUBT)
        if doubtful.any():
            could_win = scores >= scores[~doubtful].max(initial=self._settings.follow_score)
            for at in np.flatnonzero(doubtful & could_win):
                candidate = window.to_patch(from_centre(peaks.points[at], around[2:]))
                scores[at] *= self._palette.agreement(image, patch, candidate)
        best = _likeliest(scores, (peaks.points - window.middle) / window.scale, prior)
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
            score=min(1.0, float(scores[best])),
            recognition=min(1.0, _match_near(offline, window, peaks.points[best]) / RECOGNISED),
        )


def _likeliest(scores: Array, offsets: Array, prior: float) -> int:
    """The best peak, once those far from the window's middle are discounted."""
    if len(scores) == 1:
        return 0
    nearness = np.exp(-0.5 * (offsets**2).sum(1) / MOTION_SIGMA**2)
    return int((scores * (1 - prior + prior * nearness)).argmax())


def _match_near(offline: Array, window: Window, point: Array) -> float:
    column, row = ((point - window.middle) / window.scale + window.side / 2).astype(int) // STRIDE
    return float(offline[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2].max())
