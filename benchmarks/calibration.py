"""How often a box is on its target, by the confidence that it was reported with.

Run from the checkout: python -m benchmarks.calibration CLIPS
Each clip is run with the absences of benchmarks.absence, one kind after another.
"""

import sys
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np

from adnet_ros.core.boxes import Array, iou
from adnet_ros.evaluation.scores import WRONG_OVERLAP
from adnet_ros.tracker import Tracker
from adnet_ros.tracker.shared.model import CALIBRATION_OFFSET, CALIBRATION_SLOPE
from benchmarks.absence import KINDS, MAX_FRAMES, clips_in, with_absences

BINS = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 1)


def outcomes(folder: Path) -> tuple[Array, Array]:
    tracker, rows, elsewhere = Tracker(), [], np.zeros((2, 2, 3), np.uint8)
    for clip, kind in zip(clips_in(folder, MAX_FRAMES), cycle(KINDS)):
        first, *rest = with_absences(clip, kind, elsewhere)
        tracker.init(*first)
        for image, box in rest:
            track = tracker.update(image)
            rows.append((track.confidence, iou(np.array(track.box), box) >= WRONG_OVERLAP))
        elsewhere = first[0]
    return tuple(np.array(rows, float).T)


def best_constants(confidences: Array, is_right: Array) -> Array:
    """A logistic regression on the margins, by Newton's method."""
    margins = (np.log(confidences / (1 - confidences)) - CALIBRATION_OFFSET) / CALIBRATION_SLOPE
    inputs, constants = np.column_stack([margins, np.ones(len(margins))]), np.zeros(2)
    for _ in range(20):
        fitted = 1 / (1 + np.exp(-inputs @ constants))
        curvature = inputs.T * fitted * (1 - fitted) @ inputs
        constants += np.linalg.solve(curvature, inputs.T @ (is_right - fitted))
    return constants


def main(folder: Path) -> None:
    cv2.setNumThreads(1)
    confidences, is_right = outcomes(folder)
    bins, gap = np.digitize(confidences, BINS[1:-1]), 0.0
    print("| Confidence | Frames | Mean confidence | On the target |")
    for at in np.unique(bins):
        stated, found = confidences[bins == at], is_right[bins == at]
        gap += abs(stated.sum() - found.sum()) / len(bins)
        span = f"{BINS[at]} to {BINS[at + 1]}"
        print(f"| {span} | {len(found)} | {stated.mean():.2f} | {found.mean():.2f} |")
    print(f"Expected calibration error: {gap:.3f}")
    print("Best slope and offset: {:.1f}, {:.1f}".format(*best_constants(confidences, is_right)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
