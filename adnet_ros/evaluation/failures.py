"""Thumbnails of the moments where a run began to fail."""

import base64

import cv2
import numpy as np
from pydantic import BaseModel

from adnet_ros.core.boxes import Array, iou
from adnet_ros.evaluation.contenders import Answer
from adnet_ros.evaluation.scores import FOUND_OVERLAP, WRONG_OVERLAP
from adnet_ros.io import drawing
from adnet_ros.io.box_files import is_visible
from adnet_ros.io.frames import Frame
from adnet_ros.tracker import State, Track

MAX_PER_KIND = 3
THUMBNAIL_SIZE = (320, 240)


class Failure(BaseModel, frozen=True):
    frame: int
    kind: str
    jpeg: str  # base64


class FailureCatcher:
    """Keeps the first frame of each kind of failure, until the run has recovered."""

    def __init__(self, has_truth: bool) -> None:
        self.failures: list[Failure] = []
        self._has_truth = has_truth
        self._ongoing: set[str] = set()

    def watch(self, frame: Frame, answer: Answer, label: Array | None) -> None:
        track = answer.track
        if label is None and self._has_truth:
            return
        overlap = 1.0 if label is None else float(np.nan_to_num(iou(np.array(track.box), label)))
        if track.state is State.TRACKING and overlap > FOUND_OVERLAP:
            self._ongoing.clear()
            return
        kind = _kind(track, label, overlap)
        earlier = sum(failure.kind == kind for failure in self.failures)
        if kind and kind not in self._ongoing and earlier < MAX_PER_KIND:
            self._ongoing.add(kind)
            jpeg = _thumbnail(frame.image, track, label)
            self.failures.append(Failure(frame=frame.index, kind=kind, jpeg=jpeg))


def _kind(track: Track, label: Array | None, overlap: float) -> str | None:
    if track.state is State.TRACKING:
        if overlap < WRONG_OVERLAP:
            return "on a wrong target"
        return "poor fit" if overlap < FOUND_OVERLAP / 2 else None
    if track.state is State.LOST and label is None:
        return "lost"
    if track.state is State.LOST and label is not None and is_visible(label):
        return "lost while in view"
    return None


def _thumbnail(image: Array, track: Track, label: Array | None) -> str:
    picture, scale = drawing.fitted(image, *THUMBNAIL_SIZE)
    if label is not None and is_visible(label):
        drawing.draw_box(picture, label * scale, drawing.WHITE)
    drawing.draw_box(picture, np.array(track.box) * scale, drawing.STATE_COLOURS[track.state])
    return jpeg_text(picture)


def jpeg_text(picture: Array) -> str:
    """In base64, for a page."""
    jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
    return base64.b64encode(jpeg.tobytes()).decode()
