"""Covering a whole image with search windows, one at a time."""

import numpy as np

from adnet_ros.core.boxes import Array, centre, from_centre
from adnet_ros.core.window import TARGET_SIDE, Window

SCALES = (1.0, 0.7, 1.0, 1.4)  # of the target, in successive passes: it may come back nearer
MAX_WINDOWS_PER_AXIS = 64


class Sweep:
    def __init__(self, side: int) -> None:
        self._side, self._passes = side, 0
        self._pending: list[Array] = []

    def restart(self) -> None:
        self._passes, self._pending = 0, []

    def next_box(self, image: Array, box: Array) -> Array:
        """A box to look around. Each pass starts nearest to the given one."""
        if not self._pending:
            size = box[2:] * SCALES[self._passes % len(SCALES)]
            self._passes += 1
            self._pending = self._plan(np.array(image.shape[1::-1]), from_centre(centre(box), size))
        return self._pending.pop()

    def _plan(self, image_size: Array, box: Array) -> list[Array]:
        spacing = Window.around(box, self._side).scale * (self._side - TARGET_SIDE)
        counts = np.ceil(image_size / spacing).clip(1, MAX_WINDOWS_PER_AXIS).astype(int)
        middles = (np.indices(counts).reshape(2, -1).T + 0.5) * image_size / counts
        farthest_first = middles[np.argsort(-np.abs(middles - centre(box)).max(1), kind="stable")]
        return list(from_centre(farthest_first, np.broadcast_to(box[2:], farthest_first.shape)))
