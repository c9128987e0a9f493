"""A sequence: one target in one recording, with what is known of where it is."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError
from adnet_ros.io.bags import Bag, BagSource
from adnet_ros.io.box_files import ABSENT, STAMP_TOLERANCE, Keys, Truth, is_visible
from adnet_ros.io.detections import recorded_detections
from adnet_ros.io.frames import Frame, Source
from adnet_ros.io.sources import open_source

# The box to start from if the run should start on this frame, else None.
Starter = Callable[[Frame], Array | None]


@dataclass(frozen=True)
class Selection:
    """The user's choices, which hold for every recording."""

    topic: str | None = None
    start: float = 0
    end: float | None = None
    truth: str | None = None  # a box file or a Detection2DArray topic
    target: str | None = None  # an id or a class
    box: tuple[float, ...] | None = None
    detections: str | None = None  # a topic to take the first box from


@dataclass(frozen=True)
class Sequence:
    name: str
    recording: Path
    selection: Selection
    read_truth: Callable[[], Truth] | None = None
    truth_files: tuple[Path, ...] = ()
    labelled_span: range | None = None  # where a data set labels only some of the frames it ships

    def open(self) -> "OpenSequence":
        source = open_source(self.recording, self.selection.topic)
        if source.is_live:
            raise InputError("A camera cannot be replayed. Record it first.")
        truth = self.read_truth() if self.read_truth else None
        if truth and truth.keys.kind == "row":
            rows, span = len(truth.boxes), self.labelled_span
            if span and rows != source.count and len(span) == rows:
                truth = Truth(truth.origin, Keys(np.array(span), "frame"), truth.boxes)
            elif rows != source.count:
                _check_rows(truth, source.count_exactly(), source)
        return OpenSequence(source, truth, self.selection)


def _check_rows(truth: Truth, frames: int, source: Source) -> None:
    if frames != len(truth.boxes):
        raise InputError(
            f"{truth.origin} has {len(truth.boxes)} rows, but {source.name} has {frames} frames. "
            "Give one row for each frame, or add a `frame` column."
        )


@dataclass(frozen=True)
class OpenSequence:
    source: Source
    truth: Truth | None
    selection: Selection

    def labelled_frames(self) -> Iterator[tuple[Frame, Array | None]]:
        """Each frame with its label, if it has one."""
        truth, selection, index = self.truth, self.selection, -1
        with closing(self.source.frames(selection.start, selection.end)) as frames:
            for frame in frames:
                index = frame.index
                if truth and truth.keys.kind == "frame" and index > truth.keys.values[-1]:
                    return
                yield frame, truth.at(frame) if truth else None
        is_dense = truth and truth.keys.kind == "row" and selection.end is None
        if truth and is_dense and index + 1 != len(truth.boxes):  # the container's count was wrong
            _check_rows(truth, self.source.count_exactly(), self.source)

    def starter(self) -> Starter:
        """From the user's box, else from a recorded detection, else from the first label."""
        selection, truth = self.selection, self.truth
        if selection.box is not None:
            return lambda _: np.array(selection.box)
        if selection.detections:
            return detection_starter(self.source, selection.detections, selection.target)
        if truth is None:
            raise InputError(
                f"Nothing says where the target is in {self.source.name}. "
                "Give --truth, --box or --from-detections, or run `adnet label` on it."
            )
        return lambda frame: _if_visible(truth.at(frame))


def _if_visible(box: Array | None) -> Array | None:
    return box if box is not None and is_visible(box) else None


def bag_of(source: Source, topic: str) -> Bag:
    if not isinstance(source, BagSource):
        raise InputError(f"{topic} is not a file, and {source.name} is not a bag with topics.")
    return source.bag


def detection_starter(source: Source, topic: str, target: str | None) -> Starter:
    """Start on the first frame with a matching detection: the best scored, if several match."""
    best, seen = {}, set()
    for stamp, detections in recorded_detections(bag_of(source, topic), topic):
        seen |= {detection.class_id for detection in detections}
        if matching := [detection for detection in detections if detection.matches(target)]:
            best[stamp] = max(matching, key=lambda detection: detection.score).box
    if not best:
        classes = ", ".join(sorted(seen)) or "none"
        raise InputError(f"No detection on {topic} matches {target!r}. Its classes: {classes}.")
    return _stamped_truth(topic, best).at


def topic_truth(recording: Path, topic: str, target: str | None) -> Truth:
    """A message without the target says that it is absent."""
    boxes = {}
    for stamp, detections in recorded_detections(Bag(recording), topic):
        matching = [detection for detection in detections if detection.matches(target)]
        if len(matching) > 1:
            listed = "; ".join(map(str, matching))
            raise InputError(f"{topic} has several objects at once ({listed}). Choose a --target.")
        boxes[stamp] = matching[0].box if matching else ABSENT
    return _stamped_truth(topic, boxes)


def _stamped_truth(origin: str, boxes: dict[int, Array]) -> Truth:
    stamps = sorted(boxes)
    return Truth(origin, Keys(np.array(stamps), "stamp"), np.array([boxes[s] for s in stamps]))


def never_started(source: Source) -> InputError:
    return InputError(
        f"No frame of {source.name} has a box to start from. Boxes with stamps must be within "
        f"{STAMP_TOLERANCE / 1e6:g} ms of a frame's, between the start and the end."
    )


def first_start(source: Source, frames: Iterator[Frame], starter: Starter) -> tuple[Frame, Array]:
    for frame in frames:
        if (box := starter(frame)) is not None:
            return frame, box
    raise never_started(source)
