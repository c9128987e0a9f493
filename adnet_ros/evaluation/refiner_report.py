"""Trackers' outputs scored before and after refinement, as one HTML page and as JSON."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

import numpy as np
from pydantic import BaseModel

from adnet_ros.core.boxes import Array, iou
from adnet_ros.core.errors import InputError
from adnet_ros.evaluation.failures import jpeg_text
from adnet_ros.evaluation.mot_scores import MotScores, mot_scores
from adnet_ros.evaluation.mot_sequences import MotSequence
from adnet_ros.evaluation.refinement import refined_frames
from adnet_ros.evaluation.report import FORMAT_VERSION, HTML, JSON, render
from adnet_ros.io import drawing
from adnet_ros.io.mot import read_mot
from adnet_ros.io.outputs import write_whole
from adnet_ros.refiner import Refiner

PICTURE_SIZE = (640, 400)
GIVEN, REFINED = (70, 70, 240), (80, 220, 60)
MIN_MATCH = 0.3  # IoU


class Comparison(BaseModel, frozen=True):
    sequence: str
    tracker: str
    profile: str
    error: str | None = None
    before: MotScores | None = None
    after: MotScores | None = None
    pictures: dict[str, str] = {}  # by caption, in base64


def compare(sequence: MotSequence, results: Path, profile: str, refiner: Refiner) -> Comparison:
    names = {"sequence": sequence.name, "tracker": results.stem, "profile": profile}
    try:
        truth, given = read_mot(sequence.truth), read_mot(results)
        true_rows, boxes = truth.rows_by_frame(), given.boxes.copy()
        extremes: dict[str, tuple[float, int, str]] = {}
        for frame, rows, refined in refined_frames(refiner, sequence.source(), given):
            boxes[rows], true_boxes = refined, truth.boxes[true_rows.get(frame.index, [])]
            gain = _overlap_gain(given.boxes[rows], refined, true_boxes)
            for name, amount in (("the largest gain", gain), ("the largest loss", -gain)):
                if amount > extremes.get(name, (0,))[0]:
                    picture = draw_comparison(frame.image, true_boxes, given.boxes[rows], refined)
                    extremes[name] = amount, frame.index + 1, jpeg_text(picture)
        return Comparison(
            **names,
            before=mot_scores(truth, given, given.boxes),
            after=mot_scores(truth, given, boxes),
            pictures={
                f"Frame {at}: {name}": jpeg for name, (_, at, jpeg) in sorted(extremes.items())
            },
        )
    except (InputError, OSError) as error:
        return Comparison(**names, error=str(error))  # type: ignore[arg-type]


def _overlap_gain(given: Array, refined: Array, truth: Array) -> float:
    before, after = (
        np.nan_to_num(iou(boxes[:, None], truth)).max(1, initial=0) for boxes in (given, refined)
    )
    return float((after - before)[before >= MIN_MATCH].sum())


def draw_comparison(image: Array, truth: Array, given: Array, refined: Array) -> Array:
    """The given boxes on the left and the refined ones on the right, each over the truth."""
    panels = []
    for boxes, colour in ((given, GIVEN), (refined, REFINED)):
        picture, scale = drawing.fitted(image, *PICTURE_SIZE)
        for each, ink in ((truth, drawing.WHITE), (boxes, colour)):
            for box in each[np.isfinite(each).all(1)]:
                drawing.draw_box(picture, box * scale, ink)
        panels.append(picture)
    return np.hstack(panels)


@dataclass(frozen=True)
class RefinerReport:
    title: str
    comparisons: list[Comparison] = field(default_factory=list)

    @property
    def errors(self) -> list[Comparison]:
        return [each for each in self.comparisons if each.error]

    def rows(self) -> list[tuple[str, str, str, MotScores, MotScores]]:
        """Each comparison's names and scores, and then each profile's means."""
        rows = [
            (each.sequence, each.tracker, each.profile, each.before, each.after)
            for each in self.comparisons
            if each.before and each.after
        ]
        means = []
        for profile in dict.fromkeys(row[2] for row in rows):
            *_, before, after = zip(*(row for row in rows if row[2] == profile), strict=True)
            means.append(("Mean", "", profile, _mean(before), _mean(after)))
        return rows + means

    def write(self, folder: Path) -> None:
        content = {
            "format_version": FORMAT_VERSION,
            "refinements": [each.model_dump(exclude={"pictures"}) for each in self.comparisons],
        }
        write_whole(folder / JSON, json.dumps(content, indent=1))
        names = list(MotScores.model_fields)
        write_whole(folder / HTML, render("refiner_report.html.jinja", report=self, names=names))


def _mean(scores: tuple[MotScores, ...]) -> MotScores:
    return MotScores(
        **{name: fmean(dict(s)[name] for s in scores) for name in MotScores.model_fields}
    )
