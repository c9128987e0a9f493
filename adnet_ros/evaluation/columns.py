"""How each score is titled and written, in the terminal and in the report."""

from collections.abc import Iterable
from dataclasses import dataclass

from adnet_ros.evaluation.scores import Scores


@dataclass(frozen=True)
class Column:
    field: str
    title: str
    style: str
    meaning: str

    def value(self, scores: Scores) -> float | None:
        value: float | None = getattr(scores, self.field)
        return value

    def text(self, scores: Scores) -> str:
        value = self.value(scores)
        return "-" if value is None else format(value, self.style)


COLUMNS = (
    Column("auc", "AUC", ".3f", "Area under the success plot"),
    Column("precision", "Precision", ".3f", "Share of frames with the centre within 20 px"),
    Column("long_term_precision", "LT precision", ".3f", "Mean overlap while TRACKING"),
    Column("long_term_recall", "LT recall", ".3f", "Mean overlap reported while in view"),
    Column("f_score", "F-score", ".3f", "Harmonic mean of long-term precision and recall"),
    Column("wrong_target_frames", "Wrong target", "d", "Frames in TRACKING off the target"),
    Column("returns", "Returns", "d", "Times that the target came back into view"),
    Column("returns_found", "Found again", "d", "Returns after which it was found"),
    Column("seconds_to_find", "Time to find (s)", ".2f", "Mean time from a return until found"),
    Column("tracking_share", "Tracking", ".1%", "Share of frames in TRACKING"),
    Column("uncertain_share", "Uncertain", ".1%", "Share of frames in UNCERTAIN"),
    Column("lost_share", "Lost", ".1%", "Share of frames in LOST"),
    Column("mean_confidence", "Confidence", ".2f", "Mean confidence"),
    Column("mean_ms", "Mean ms", ".2f", "Mean latency"),
    Column("p99_ms", "p99 ms", ".2f", "99th percentile of latency"),
    Column("frames", "Frames", "d", "Frames from the run's start"),
    Column("labelled_frames", "Labelled", "d", "Frames with ground truth"),
    Column("unanswered_frames", "Unanswered", "d", "Frames that a live run skipped"),
)


def known_columns(scores: Iterable[Scores]) -> list[Column]:
    """The columns that have a value for at least one of the scores."""
    listed = list(scores)
    return [column for column in COLUMNS if any(column.value(s) is not None for s in listed)]
