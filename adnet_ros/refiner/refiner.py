"""The public refiner."""

from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from safetensors import safe_open

from adnet_ros.core.boxes import (
    Array,
    checked_boxes,
    visible_rows,
)
from adnet_ros.core.errors import InputError
from adnet_ros.core.images import checked_image
from adnet_ros.core.runtime import open_runtime
from adnet_ros.core.threads import BlasLimit
from adnet_ros.refiner import caution
from adnet_ros.refiner.agents import NO_IDS, Agent, Agents
from adnet_ros.refiner.graphs import LAST_LAYER, SPECS
from adnet_ros.refiner.runs import correct
from adnet_ros.refiner.settings import lacks_shipped_weights, load_settings
from adnet_ros.refiner.views import VIEWS

WALKING_AT_ONCE = 64  # boxes
EMBEDDED_AT_ONCE = 4  # patches; more no longer fit a CPU's cache


class Refiner:
    """Moves boxes onto the objects that they roughly hold.

    Args:
        profile: the name of a shipped refiner profile, or the path of a YAML file.
        device: `auto`, `cpu`, `cuda` or `cuda:N`.
        threads: the most CPU threads to use.
        seed: the same frames, boxes and seed give the same results.
    """

    def __init__(
        self, profile: str | Path = "default", device: str = "auto", threads: int = 1, seed: int = 0
    ) -> None:
        if seed < 0:
            raise InputError(f"seed must be 0 or more; got {seed}.")
        self.settings = settings = load_settings(profile)
        if lacks_shipped_weights(settings):
            raise InputError(
                f"No weights are shipped for the refiner profile {profile}. Make some with "
                f"`adnet train refiner DATA --profile {profile}`, and use the profile it writes."
            )
        self._runtime = open_runtime(SPECS[settings.network], settings.weights, device, threads)
        with safe_open(settings.weights, "numpy") as file:
            shared_layer = file.get_tensor(LAST_LAYER).astype(np.float32)
        self._agents = Agents(lambda x: self._runtime.run("hidden", x)[0], shared_layer, settings)
        self._view_of = partial(VIEWS[settings.network], self._embed)
        self._limit_blas = BlasLimit(threads)
        self._rng = np.random.default_rng(seed)

    def refine(
        self, image: Array, boxes: ArrayLike, ids: Iterable[Hashable] | None = None
    ) -> Array:
        """(N, 4) boxes in, (N, 4) out. A box that cannot be corrected comes back unchanged."""
        image, boxes = checked_image(image), checked_boxes(boxes)
        names = [None] * len(boxes) if ids is None else list(ids)
        if not all(isinstance(name, Hashable) for name in names):
            raise InputError("Each id must be one number or string.")
        if len(names) != len(boxes):
            raise InputError(f"There are {len(boxes)} boxes and {len(names)} ids.")
        agents, rows = self._agents.of_frame(names), visible_rows(boxes, image)
        given, agents = boxes[rows], [agents[row] for row in rows]
        with self._limit_blas():
            moved = self._corrected(image, given, agents, may_learn=True)
            again = caution.far_moved(given, moved, self.settings)
            again = again[visible_rows(moved[again], image)]
            moved[again] = self._corrected(image, moved[again], [agents[at] for at in again])
        has_ids = np.array([names[row] not in NO_IDS for row in rows], bool)
        boxes[rows] = caution.tempered(given, moved, has_ids, image, self.settings)
        return boxes

    def _corrected(
        self, image: Array, boxes: Array, agents: Sequence[Agent | None], may_learn: bool = False
    ) -> Array:
        corrected, rng = boxes.copy(), self._rng
        for at in range(0, len(boxes), WALKING_AT_ONCE):
            chunk = slice(at, at + WALKING_AT_ONCE)
            view = self._view_of([image] * len(boxes[chunk]), boxes[chunk])
            values = self._agents.values(agents[chunk])
            ends, accepted = correct(view.sight, view.starts, values, self.settings, rng)
            if may_learn:
                self._agents.fine_tune(agents[chunk], view.sight, ends, accepted, rng)
            accepted &= np.abs(ends - view.starts).max(1) > 1e-6
            corrected[chunk][accepted] = view.to_image(ends)[accepted]
        return corrected

    def _embed(self, patches: Array) -> Array:
        chunks = np.split(patches, range(EMBEDDED_AT_ONCE, len(patches), EMBEDDED_AT_ONCE))
        return np.concatenate([self._runtime.run("embed", chunk)[0] for chunk in chunks])
