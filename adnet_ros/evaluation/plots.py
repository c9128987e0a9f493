"""The report's pictures, as data URIs."""

import base64
import io
from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from adnet_ros.core.boxes import Array
from adnet_ros.evaluation.jobs import Timeline
from adnet_ros.io.drawing import STATE_COLOURS
from adnet_ros.tracker import State

TIMELINE_WIDTH = 1000  # columns; a longer run shows each column's worst frame


def _data_uri(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def curve_plot(title: str, x_label: str, x: Array, curves: Mapping[str, list[float]]) -> str:
    figure = Figure(figsize=(5.2, 3.6), layout="constrained")
    axes = figure.subplots()
    lines = [axes.plot(x, curve, linewidth=2)[0] for curve in curves.values()]
    axes.set(title=title, xlabel=x_label, ylabel="Share of frames", xlim=x[[0, -1]], ylim=(0, 1.02))
    axes.grid(alpha=0.3)
    for text in axes.legend(lines, list(curves)).get_texts():
        text.set_parse_math(False)  # names are the user's
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return _data_uri(svg.getvalue())


def state_colour(state: State) -> str:
    blue, green, red = STATE_COLOURS[state]
    return f"#{red:02x}{green:02x}{blue:02x}"


def timeline_shapes(timeline: Timeline) -> dict[str, object]:
    """Coordinates for the template's SVG: x from 0 to TIMELINE_WIDTH, y from 0 (top) to 100."""
    frames, overlap = np.array(timeline.frame), np.array(timeline.overlap)
    span = frames[-1] - frames[0] + 1
    columns, starts = np.unique((frames - frames[0]) * TIMELINE_WIDTH // span, return_index=True)
    edges = np.append(columns, TIMELINE_WIDTH)

    def points(values: Array) -> str:
        lowest = np.fmin.reduceat(values, starts)
        middles = (edges[:-1] + edges[1:]) / 2
        shown = np.column_stack([middles, 100 * (1 - lowest)])[np.isfinite(lowest)]
        return " ".join(f"{x:g},{y:.0f}" for x, y in shown)

    def spans(flags: Array) -> list[tuple[int, int]]:
        changes = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
        return [(edges[first], edges[after] - edges[first]) for first, after in changes]

    worst_state = np.maximum.reduceat(timeline.state, starts)
    return {
        "first": frames[0],
        "last": frames[-1],
        "overlap": points(overlap.clip(min=0)),
        "confidence": points(np.array(timeline.confidence)),
        "absent": spans(np.logical_or.reduceat(overlap < 0, starts)),
        "states": {state_colour(state): spans(worst_state == state.value) for state in State},
    }
