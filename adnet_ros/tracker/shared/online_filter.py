"""Online confidence: a linear filter, fitted to the target's own positives and hard negatives."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from adnet_ros.core.boxes import Array
from adnet_ros.core.window import STRIDE
from adnet_ros.tracker.shared.colours import COLOUR_CHANNELS, colour_codes
from adnet_ros.tracker.shared.graphs import APPEARANCE_CHANNELS

KERNEL = 5  # cells along each side of the filter
LABEL_SIGMA = 8.0  # patch pixels
BACKGROUND_LABEL = 0.05  # below this, any response under zero is right
POSITIVES, HARD_NEGATIVES = 9, 15  # cells kept from one frame
CAPACITY = 38  # frames
FIRST_VIEWS_SHARE = 0.4  # the least weight that the marked frame keeps
RIDGE = 0.002
COLOUR_WEIGHT = 0.7  # beside appearance, for which the network has learned to ignore lighting

_MARGIN = KERNEL // 2
CHANNELS = APPEARANCE_CHANNELS + COLOUR_CHANNELS


def bump(point: Array, sigma: float, cells: int) -> Array:
    """A Gaussian over the cells, 1 at a point in patch pixels."""
    centres = np.arange(STRIDE / 2, cells * STRIDE, STRIDE)
    along_x, along_y = np.exp(-0.5 * ((centres - point[:, None]) / sigma) ** 2)
    return np.outer(along_y, along_x).astype(np.float32)


def padded_features(appearance: Array, patch: Array) -> Array:
    """Each cell's appearance and colour, as the filter takes them: every neighbourhood whole."""
    cells = len(appearance)
    padded = np.zeros((cells + 2 * _MARGIN, cells + 2 * _MARGIN, CHANNELS), np.float32)
    inner = padded[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    np.divide(appearance, KERNEL, out=inner[..., :APPEARANCE_CHANNELS])
    np.multiply(
        colour_codes(patch, cells), COLOUR_WEIGHT / KERNEL, out=inner[..., APPEARANCE_CHANNELS:]
    )
    return padded


class OnlineFilter:
    """Only the cells that shape the fit are kept, so an update costs a fraction of a frame."""

    def __init__(self) -> None:
        size = KERNEL**2 * CHANNELS
        self._filter = np.zeros(size, np.float32)
        self._samples = np.zeros((CAPACITY, POSITIVES + HARD_NEGATIVES, size), np.float32)
        self._labels = np.zeros(self._samples.shape[:2], np.float32)
        self._weights = np.zeros(CAPACITY, np.float32)
        self._first_views = self._count = 0

    def respond(self, padded: Array) -> Array:
        """The correlation with each cell's neighbourhood: one matrix product and a shifted sum."""
        taps = self._filter.reshape(KERNEL**2, -1) @ padded.reshape(-1, CHANNELS).T
        taps = taps.reshape(KERNEL, KERNEL, *padded.shape[:2])
        tap_row, tap_column, row, column = taps.strides
        strides = (tap_row + row, tap_column + column, row, column)
        cells = len(padded) - 2 * _MARGIN
        return as_strided(taps, (KERNEL, KERNEL, cells, cells), strides).sum((0, 1))

    def add_first_view(self, padded: Array, point: Array) -> None:
        """A view of the frame that the user marked. These are never forgotten."""
        # Until there is a filter, the hardest negatives are those that resemble the target.
        if not self._count:
            self._store(0, padded, self.respond(padded), point)
            self._filter = self._samples[0, self._labels[0].argmax()].copy()
        self._store(self._count, padded, self.respond(padded), point)
        self._first_views = self._count = self._count + 1
        self._weights[: self._count] = 1 / self._count

    def add(self, padded: Array, response: Array, point: Array, weight: float) -> None:
        first = self._first_views
        slot = first + int(self._weights[first:].argmin())
        self._count = max(self._count, slot + 1)
        self._store(slot, padded, response, point)
        self._weights *= 1 - weight
        self._weights[slot] = weight
        self._weights /= self._weights.sum()
        if first:
            self._weights[:first] *= max(1, FIRST_VIEWS_SHARE / self._weights[:first].sum())

    def _store(self, slot: int, padded: Array, response: Array, point: Array) -> None:
        side = len(response)
        labels = bump(point, LABEL_SIGMA, side).ravel()
        priority = response.ravel() - labels
        priority[np.argpartition(labels, -POSITIVES)[-POSITIVES:]] = np.inf
        kept = POSITIVES + HARD_NEGATIVES
        cells = np.argpartition(priority, -kept)[-kept:]
        row, column, channel = padded.strides
        shape = (side, side, KERNEL, KERNEL * CHANNELS)
        neighbourhoods = as_strided(padded, shape, (row, column, row, channel))
        self._samples[slot] = neighbourhoods[np.divmod(cells, side)].reshape(kept, -1)
        self._labels[slot] = labels[cells]

    def fit(self, steps: int) -> None:
        """Conjugate-gradient steps on a weighted ridge regression, from the current filter."""
        samples = self._samples[: self._count].reshape(-1, len(self._filter))
        labels = self._labels[: self._count]
        weights = (self._weights[: self._count, None] * (1 + 2 * labels)).ravel()
        labels, response = labels.ravel(), samples @ self._filter
        weights *= (labels > BACKGROUND_LABEL) | (response >= 0)
        errors = weights * (labels - response)
        direction, size = np.zeros_like(self._filter), np.inf
        for _ in range(steps):
            descent = errors @ samples - RIDGE * self._filter
            size, previous_size = float(descent @ descent), size
            if size < 1e-12:
                return
            direction = descent + size / previous_size * direction
            change = samples @ direction
            step = size / float(weights @ change**2 + RIDGE * (direction @ direction))
            self._filter += step * direction
            errors -= step * weights * change
