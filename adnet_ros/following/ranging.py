"""How far away a target is along the optical axis, from depth or from its height."""

import numpy as np

from adnet_ros.core.boxes import Array, centre
from adnet_ros.core.errors import InputError
from adnet_ros.following.camera import Camera

SAMPLES = 48  # along each side of a box
BODY_ROWS, BODY_COLUMNS = slice(5, 38), slice(5, 43)  # the rest is mostly floor and background
SURFACE_DEPTH = 0.12  # one object's depths differ by less, as a share of its range
MIN_SURFACE_SHARE = 0.08  # of the valid samples
MIN_VALID_SHARE = 0.35  # with fewer, the target itself may have given no depth
MAX_STEP = 0.3  # metres between two frames' ranges of one object
EDGE_MARGIN = 2  # pixels


def range_from_depth(metres: Array, box: Array, last_range: float | None) -> float:
    """The nearest surface of some size in the box, unless the target was just seen behind it."""
    samples = _sampled(metres, box)
    surfaces = _surfaces(samples[BODY_ROWS, BODY_COLUMNS])
    if np.isfinite(samples).mean() < MIN_VALID_SHARE:
        beside = [_sampled(metres, box + side * box[2] * np.eye(4)[0]) for side in (-1, 1)]
        behind = _surfaces(np.array(beside)[:, BODY_ROWS, BODY_COLUMNS])
        surfaces = [s for s in surfaces if all(abs(np.log(s / b)) > SURFACE_DEPTH for b in behind)]
    if not surfaces:
        raise InputError("The target has no valid depth. It may be too near, too far or too dark.")
    if last_range is None:
        return surfaces[0]
    for surface in surfaces:
        if abs(surface - last_range) < MAX_STEP + SURFACE_DEPTH * last_range:
            return surface
    raise InputError("The target's range has jumped: something may be passing in front of it.")


def _sampled(metres: Array, box: Array) -> Array:
    """NaN where there is no depth."""
    steps = (np.arange(SAMPLES) + 0.5) / SAMPLES
    columns, rows = np.floor(box[:2, None] + steps * box[2:, None]).astype(int)
    height, width = metres.shape
    values = metres[rows.clip(0, height - 1)[:, None], columns.clip(0, width - 1)]
    inside = ((rows >= 0) & (rows < height))[:, None] & (columns >= 0) & (columns < width)
    return np.where(inside & np.isfinite(values) & (values > 0), values, np.nan)


def _surfaces(samples: Array) -> list[float]:
    """The ranges at which many samples lie close together, nearest first."""
    ranges = np.sort(samples[np.isfinite(samples)])
    ends = ranges.searchsorted(ranges * (1 + SURFACE_DEPTH), side="right")
    starts = np.flatnonzero(
        ends - np.arange(len(ranges)) >= max(4, MIN_SURFACE_SHARE * len(ranges))
    )
    surfaces = []
    while len(starts):
        # A few stray pixels in front must not cut a surface in two.
        end = ends[(starts[0] + ends[starts[0]]) // 2]
        surfaces.append(float(np.median(ranges[starts[0] : end])))
        starts = starts[starts >= end]
    return surfaces


def range_from_height(camera: Camera, box: Array, image_height: int, metres: float) -> float:
    top, bottom = box[1], box[1] + box[3]
    margin = EDGE_MARGIN + 0.02 * box[3]
    if top < margin or bottom > image_height - margin:
        raise InputError("The box touches the image's top or bottom, so its height gives no range.")
    rays = camera.rays(np.array([[centre(box)[0], top], [centre(box)[0], bottom]]))
    return float(metres / np.linalg.norm(rays[1] - rays[0]))
