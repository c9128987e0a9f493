"""The corrector paper's Table 1, and what refining does to good boxes.

Run from the checkout: python -m benchmarks.refiner_table MOT FOLDS [NAME=VALUE ...]
FOLDS/SEQUENCE/profile.yaml names weights that were not trained on that sequence of MOT.
"""

import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import yaml

from adnet_ros.core.boxes import Array, iou, visible_rows
from adnet_ros.core.runtime import open_runtime
from adnet_ros.evaluation.mot_scores import mot_scores
from adnet_ros.evaluation.mot_sequences import MotSequence, find_mot_sequences, frames_with_rows
from adnet_ros.io.mot import read_mot
from adnet_ros.refiner import Refiner, views
from adnet_ros.refiner.graphs import SPECS
from adnet_ros.training.refiner_samples import Objects, load_objects

GOOD_OVERLAPS = (0.85, 0.95)
GOOD_EVERY = 3  # frames
REGRESSION_CROPS, RIDGE = 4000, 1.0


class LinearRegressor:
    """Ridge regression from the edge profiles, which the Q-network reads, to the box."""

    def __init__(self, weights: Path, objects: Objects) -> None:
        self._runtime = open_runtime(SPECS["edges"], weights, "cpu", 1)
        crops, truths = objects.crops(REGRESSION_CROPS, np.random.default_rng(0))
        inputs = self._features(crops)
        gram = inputs.T @ inputs + RIDGE * np.eye(inputs.shape[1])
        self._weights = np.linalg.solve(gram, inputs.T @ truths)

    def _features(self, crops: Array) -> Array:
        return np.array(
            [[1, *self._runtime.run("embed", c[None])[0].ravel()] for c in crops], float
        )

    def refine(self, image: Array, boxes: Array, ids: object) -> Array:
        boxes = boxes.copy()
        for row in visible_rows(boxes, image):
            window = views.crop_window(boxes[row])
            (box,) = self._features(window.crop(image)[None]) @ self._weights
            boxes[row] = *window.to_image(box[:2]), *box[2:] * window.scale
        return boxes


def good_boxes(truths: Array, rng: np.random.Generator) -> Array:
    boxes, rows = truths.copy(), np.arange(len(truths))
    while len(rows):
        boxes[rows] = (
            truths[rows] + rng.normal(0, 0.035, (len(rows), 4)) * truths[rows][:, [2, 3] * 2]
        )
        overlaps = iou(boxes[rows], truths[rows])
        rows = rows[(overlaps < GOOD_OVERLAPS[0]) | (overlaps > GOOD_OVERLAPS[1])]
    return boxes


def measure(sequence: MotSequence, profile: Path, regressor: LinearRegressor | None) -> None:
    truth = read_mot(sequence.truth)
    files = {path.stem: read_mot(path) for path in sequence.results}
    good = replace(truth, boxes=good_boxes(truth.boxes, np.random.default_rng(0)))
    files |= {"good": replace(good, ids=np.full_like(truth.ids, -1)), "good, with ids": good}
    judged = truth.scored() & (truth.frames % GOOD_EVERY == 0)
    runs = {
        (name, method): (corrector, file, file.rows_by_frame(), file.boxes.copy())
        for name, file in files.items()
        for method, corrector in (("linear", regressor), ("ours", Refiner(profile)))
        if corrector
    }
    for frame, _ in frames_with_rows(sequence.source(), truth):
        for (name, _), (corrector, file, by_frame, boxes) in runs.items():
            rows = by_frame.get(frame.index, np.zeros(0, int))
            rows = rows[judged[rows]] if name.startswith("good") else rows
            boxes[rows] = corrector.refine(frame.image, file.boxes[rows], file.ids[rows].tolist())
    for name, file in files.items():
        results = [file.boxes, *(run[-1] for (each, _), run in runs.items() if each == name)]
        if name.startswith("good"):
            cells = [
                " / ".join(f"{iou(boxes, truth.boxes)[judged].mean():.3f}" for boxes in results)
            ]
        else:
            scores = [dict(mot_scores(truth, file, boxes)).values() for boxes in results]
            cells = [" / ".join(f"{v:.1f}" for v in each) for each in zip(*scores, strict=True)]
        print(f"| {sequence.name} | {name} | {' | '.join(cells)} |", flush=True)


def main(data: Path, folds: Path, changes: dict[str, object]) -> None:
    """With changed settings, the linear regressor is left out."""
    cv2.setNumThreads(1)
    print("| Sequence | Boxes | MOTA, or mean IoU | MOTP | IDF1 | HOTA | MT | ML |")
    for sequence in find_mot_sequences(data):
        if (fold := folds / sequence.name / "profile.yaml").exists():
            weights = Refiner(fold).settings.weights.resolve()
            regressor = (
                None if changes else LinearRegressor(weights, load_objects([data], [sequence.name]))
            )
            with TemporaryDirectory() as folder:
                profile = Path(folder, "profile.yaml")
                profile.write_text(yaml.safe_dump({"weights": str(weights), **changes}))
                measure(sequence, profile, regressor)


if __name__ == "__main__":
    pairs = (argument.split("=") for argument in sys.argv[3:])
    main(Path(sys.argv[1]), Path(sys.argv[2]), {name: yaml.safe_load(text) for name, text in pairs})
