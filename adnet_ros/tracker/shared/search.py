"""Where to look for a target that is gone: a few windows a frame, whatever the image's size."""

from collections.abc import Sequence

import numpy as np

from adnet_ros.core.boxes import Array, centre, from_centre
from adnet_ros.tracker.shared.sweep import Sweep
from adnet_ros.tracker.shared.thumbnail import Thumbnail

GLANCE_SIDE, SWEEP_SIDE = 96, 224  # patch pixels
GLANCES = 3
LEAD_SCORE, LEAD_FRAMES = 0.4, 4
MAX_HINT_STRETCH = 2.0  # a detection whose shape differs more is of something else

Look = tuple[Array, int]  # a box to look around, and the window's side


class Search:
    """Glances at likely places take turns with a sweep, which misses none."""

    def __init__(self, thumbnail: Thumbnail) -> None:
        self._thumbnail, self._sweep = thumbnail, Sweep(SWEEP_SIDE)
        self._lead: Array | None = None
        self._lead_frames = self._turn = self._next_hint = 0

    @property
    def sweeps_next(self) -> bool:
        return self._turn % 2 == 1

    def restart(self) -> None:
        self._sweep.restart()
        self._lead, self._lead_frames, self._turn = None, 0, 0

    def looks(self, image: Array, box: Array, hints: Sequence[Array]) -> list[Look]:
        if not self._turn:
            self._thumbnail.start_afresh()
        sweeps, self._turn = self.sweeps_next, self._turn + 1
        leads = [] if self._lead is None else [(self._lead, GLANCE_SIDE)]
        if sweeps:
            return [*leads, (self._sweep.next_box(image, box), SWEEP_SIDE)]
        hinted = self._hinted(box, hints)
        places = hinted + self._thumbnail.propose(image, box, GLANCES - len(hinted))
        return leads + [(place, GLANCE_SIDE) for place in places or [box]]

    def found(self, box: Array, score: float) -> None:
        """The frame's best candidate. A promising one gets a centred look in the next few."""
        self._lead_frames = (self._lead_frames + 1) % (LEAD_FRAMES + 1) * (score >= LEAD_SCORE)
        self._lead = box if self._lead_frames else None

    def _hinted(self, box: Array, hints: Sequence[Array]) -> list[Array]:
        """Other nodes' detections, in turn: at their own size, but in the target's shape."""
        ratios = [(hint, hint[2:] / box[2:]) for hint in hints]
        alike = [
            from_centre(centre(hint), box[2:] * np.sqrt(ratio.prod()))
            for hint, ratio in ratios
            if ratio.max() < MAX_HINT_STRETCH * ratio.min()
        ]
        first = self._next_hint % max(len(alike), 1)
        taken = (alike[first:] + alike[:first])[: GLANCES - 1]
        self._next_hint = first + len(taken)
        return taken
