"""The public trackers."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from adnet_ros.core.boxes import Array, checked_boxes, start_box, visible_rows
from adnet_ros.core.errors import InputError
from adnet_ros.core.images import checked_image
from adnet_ros.core.threads import BlasLimit
from adnet_ros.tracker.engines import open_engine
from adnet_ros.tracker.loop import TargetLoop
from adnet_ros.tracker.settings import load_settings
from adnet_ros.tracker.track import Track

MAX_TARGETS = 64


class MultiTracker:
    """Follows several targets through the same frames.

    Args:
        profile: the name of a shipped profile, or the path of a YAML file.
        device: `auto`, `cpu`, `cuda` or `cuda:N`.
        threads: the most CPU threads that the network and the online updates use.
        seed: the same frames and seed give the same boxes.
    """

    def __init__(
        self, profile: str | Path = "default", device: str = "auto", threads: int = 1, seed: int = 0
    ) -> None:
        if seed < 0:
            raise InputError(f"seed must be 0 or more; got {seed}.")
        self.settings = load_settings(profile)
        self._engine = open_engine(self.settings, device, threads, seed)
        self._limit_blas = BlasLimit(threads)
        self._targets: dict[int, TargetLoop[Any]] = {}
        self._last_id = 0

    @property
    def tracks(self) -> dict[int, Track]:
        """The latest result for each target."""
        return {number: target.track for number, target in self._targets.items()}

    def add(self, image: Array, box: ArrayLike, since: Iterable[Array] = ()) -> int:
        """Start on a box, catch up over the images seen `since`, and return the target's id."""
        if len(self._targets) >= MAX_TARGETS:
            raise InputError(f"At most {MAX_TARGETS} targets are tracked at once; remove one.")
        image = checked_image(image)
        box = start_box(box, image.shape[1], image.shape[0])
        with self._limit_blas(), self._engine.limit_torch():
            model = self._engine.new_model(image, box)
            target = TargetLoop(model, self.settings, image, box)
            for later in since:
                target.update(checked_image(later))
        self._last_id += 1
        self._targets[self._last_id] = target
        return self._last_id

    def remove(self, id: int) -> None:
        if self._targets.pop(id, None) is None:
            raise InputError(f"No target has id {id}; the ids are {list(self._targets)}.")

    def update(self, image: Array, hints: ArrayLike = ()) -> dict[int, Track]:
        """`hints` are boxes, such as a detector's, where a lost target is looked for first."""
        image, boxes = checked_image(image), checked_boxes(hints)
        usable = list(boxes[visible_rows(boxes, image)]) if len(boxes) else []
        with self._limit_blas(), self._engine.limit_torch():
            return {n: target.update(image, usable) for n, target in self._targets.items()}


class Tracker:
    """Follows one target. The arguments are `MultiTracker`'s."""

    def __init__(
        self, profile: str | Path = "default", device: str = "auto", threads: int = 1, seed: int = 0
    ) -> None:
        self._many = MultiTracker(profile, device, threads, seed)
        self._id: int | None = None

    def init(self, image: Array, box: ArrayLike) -> Track:
        """Start on (x, y, w, h). An unusable image or box raises ValueError and changes nothing."""
        previous, self._id = self._id, self._many.add(image, box)
        if previous is not None:
            self._many.remove(previous)
        return self._many.tracks[self._id]

    def update(self, image: Array) -> Track:
        if self._id is None:
            raise RuntimeError("Call init(image, box) before update(image).")
        return self._many.update(image)[self._id]
