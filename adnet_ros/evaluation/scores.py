"""Scores of one run, and their summary over sequences. docs/scores.md defines them."""

from collections.abc import Iterable, Sequence

import numpy as np
from pydantic import BaseModel

from adnet_ros.core.boxes import Array, centre, iou
from adnet_ros.io.box_files import is_visible
from adnet_ros.tracker import State

OVERLAP_THRESHOLDS = np.linspace(0, 1, 21)
DISTANCE_THRESHOLDS = np.arange(51)
PRECISION_PIXELS = 20
WRONG_OVERLAP, FOUND_OVERLAP = 0.1, 0.5


class Scores(BaseModel, frozen=True):
    """None marks a score that the labels or the record cannot give."""

    frames: int
    labelled_frames: int
    unanswered_frames: int
    tracking_share: float
    uncertain_share: float
    lost_share: float
    mean_confidence: float
    steps_per_frame: float | None
    init_ms: float | None
    mean_ms: float | None
    p50_ms: float | None
    p99_ms: float | None
    auc: float | None = None
    precision: float | None = None
    long_term_precision: float | None = None
    long_term_recall: float | None = None
    f_score: float | None = None
    wrong_target_frames: int | None = None
    returns: int | None = None
    returns_found: int | None = None
    frames_to_find: float | None = None
    seconds_to_find: float | None = None
    success_curve: list[float] | None = None
    precision_curve: list[float] | None = None


def overlaps(run: Array) -> Array:
    """IoU with the truth; 0 where the target is absent or the frame has no label."""
    return np.nan_to_num(iou(run["box"], run["truth"]))


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


def _f_score(precision: float | None, recall: float | None) -> float | None:
    if precision is None or recall is None:
        return None
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _timing(milliseconds: Array) -> dict[str, float | None]:
    known = milliseconds[np.isfinite(milliseconds)]
    values = [known.mean(), *np.percentile(known, [50, 99])] if len(known) else [None] * 3
    return dict(zip(("mean_ms", "p50_ms", "p99_ms"), values, strict=True))


def score(run: Array) -> Scores:
    labelled, first_ms = run[run["labelled"] > 0], run["seconds"][0] * 1e3
    return Scores.model_validate(
        {
            "frames": len(run),
            "labelled_frames": len(labelled),
            "unanswered_frames": (run["fresh"] == 0).sum(),
            **{f"{s.name.lower()}_share": (run["state"] == s.value).mean() for s in State},
            "mean_confidence": run["confidence"].mean(),
            "steps_per_frame": _mean(run["steps"][1:]),
            "init_ms": first_ms if np.isfinite(first_ms) else None,
            **_timing(run["seconds"][1:] * 1e3),
            **(_accuracy(labelled) if is_visible(labelled["truth"]).any() else {}),
        }
    )


def _accuracy(run: Array) -> dict[str, object]:
    visible, overlap = is_visible(run["truth"]), overlaps(run)
    tracking = run["state"] == State.TRACKING.value
    distance = np.linalg.norm(centre(run["box"]) - centre(run["truth"]), axis=-1)
    successes = (overlap[visible, None] > OVERLAP_THRESHOLDS).mean(0)
    precisions = (distance[visible, None] <= DISTANCE_THRESHOLDS).mean(0)
    precision, recall = _mean(overlap[tracking]) or 0.0, _mean((overlap * tracking)[visible])
    returns = np.flatnonzero(visible[1:] & ~visible[:-1]) + 1
    # A search that is not over when the target leaves again has failed.
    ends = np.flatnonzero(~visible | (tracking & (overlap > FOUND_OVERLAP)))
    found = [
        (run[back], run[ends[at]])
        for back, at in zip(returns, ends.searchsorted(returns), strict=True)
        if at < len(ends) and visible[ends[at]]
    ]
    return {
        "auc": successes.mean(),
        "precision": precisions[PRECISION_PIXELS],
        "long_term_precision": precision,
        "long_term_recall": recall,
        "f_score": _f_score(precision, recall),
        "wrong_target_frames": (tracking & (overlap < WRONG_OVERLAP)).sum(),
        "returns": len(returns),
        "returns_found": len(found),
        "frames_to_find": _mean(end["frame"] - back["frame"] for back, end in found),
        "seconds_to_find": _mean(end["time"] - back["time"] for back, end in found),
        "success_curve": successes.tolist(),
        "precision_curve": precisions.tolist(),
    }


_COUNTS = (
    "frames",
    "labelled_frames",
    "unanswered_frames",
    "wrong_target_frames",
    "returns",
    "returns_found",
)


def summarise(scores: Sequence[Scores], update_ms: Array) -> Scores:
    """Counts add up, times are over every update, and the rest are means over sequences."""
    summary: dict[str, object] = {}
    for name in Scores.model_fields:
        known = [value for each in scores if (value := getattr(each, name)) is not None]
        combine = np.sum if name in _COUNTS else np.mean
        summary[name] = combine(known, axis=0).tolist() if known else None
    means = Scores.model_validate(summary | _timing(update_ms))
    f_score = _f_score(means.long_term_precision, means.long_term_recall)
    return means.model_copy(update={"f_score": f_score})


def summarise_runs(runs: Sequence[Array]) -> Scores:
    return summarise(list(map(score, runs)), np.concatenate([r["seconds"][1:] for r in runs]) * 1e3)
