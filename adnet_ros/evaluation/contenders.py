"""What can be scored: one of our profiles, an OpenCV tracker, or the record of a live run."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError
from adnet_ros.evaluation.sequences import OpenSequence, bag_of
from adnet_ros.io.bags import stamp_or_received
from adnet_ros.io.box_files import Keys, keyed_rows, named_columns, read_box
from adnet_ros.io.drawing import canvas
from adnet_ros.io.frames import Frame
from adnet_ros.io.messages import TRACK_ARRAY, tracks_in
from adnet_ros.io.stamps import SECOND
from adnet_ros.io.tables import read_table
from adnet_ros.tracker import State, Track

PEER_MODELS = {
    "TrackerNano": {
        "backbone": "nanotrack_backbone_sim.onnx",
        "neckhead": "nanotrack_head_sim.onnx",
    },
    "TrackerVit": {"net": "object_tracking_vittrack_2023sep.onnx"},
}
CONTRIB_PEERS = ("TrackerCSRT", "TrackerKCF")  # in opencv-contrib-python only


@dataclass(frozen=True)
class Answer:
    track: Track
    seconds: float  # NaN where it is not known
    is_fresh: bool = True  # False where a live run skipped the frame, and its last answer stands


# Called on every frame in order. None until the run has started.
Contender = Callable[[Frame], Answer | None]


class SingleTracker(Protocol):
    def init(self, image: Array, box: Array) -> Track: ...

    def update(self, image: Array) -> Track: ...


def running(tracker: SingleTracker, sequence: OpenSequence, skip: int = 0) -> Contender:
    """Run a tracker from the sequence's first box after `skip` frames, timed in CPU seconds."""
    starter, started = sequence.starter(), False

    def answer(frame: Frame) -> Answer | None:
        nonlocal started
        box = None if started or frame.index < skip else starter(frame)
        if not started and box is None:
            return None
        began = time.process_time()
        track = tracker.update(frame.image) if box is None else tracker.init(frame.image, box)
        started = True
        return Answer(track, time.process_time() - began)

    return answer


class Peer:
    """One of OpenCV's trackers, behind our interface."""

    def __init__(self, name: str, folder: Path) -> None:
        if not hasattr(cv2, name):
            raise InputError(f"OpenCV {cv2.__version__} has no {name}; it needs 4.9 or later.")
        self._create, self._parameters = getattr(cv2, name).create, getattr(cv2, f"{name}_Params")()
        for field, file in PEER_MODELS.get(name, {}).items():
            path = next(folder.rglob(file), None)
            if path is None:
                raise InputError(f"{name} needs {file}, which is not in {folder}.")
            setattr(self._parameters, field, str(path))
        self._has_score = name in PEER_MODELS
        self._tracker: Any = self._new_tracker()

    def _new_tracker(self) -> Any:
        try:
            return self._create(self._parameters)
        except cv2.error as error:
            raise InputError(f"OpenCV cannot load a peer's model: {error.err}") from None

    def init(self, image: Array, box: Array) -> Track:
        if not self._has_score:  # these keep part of their last target's model
            self._tracker = self._new_tracker()
        self._tracker.init(canvas(image), [round(value) for value in box])
        self._last = Track.of(box, 1, State.TRACKING)
        return self._last

    def update(self, image: Array) -> Track:
        try:
            found, box = self._tracker.update(image if image.ndim == 3 else canvas(image))
        except cv2.error:  # its box has left the image
            found = False
        box = box if found else np.array(self._last.box)
        state = State.TRACKING if found else State.LOST
        score = self._tracker.getTrackingScore() if self._has_score else float(found)
        self._last = Track.of(box, score, state)
        return self._last


def recorded(results: str, sequence: OpenSequence, track_id: int | None) -> Contender:
    """The answers in a CSV file from `adnet track`, or on a TrackArray topic of the same bag."""
    read = _from_csv if Path(results).suffix or Path(results).is_file() else _from_topic
    keys, tracks, received = read(results, sequence, track_id)
    last: Track | None = None

    def answer(frame: Frame) -> Answer | None:
        nonlocal last
        row = keys.find(frame)
        if row is None:
            return Answer(last, np.nan, is_fresh=False) if last else None
        track = tracks[row]
        if track is None and last:  # the node answered, and no longer had the target
            track = Track(last.box, 0.0, State.LOST)
        last = track
        return Answer(last, (received[row] - frame.received) / SECOND) if last else None

    return answer


Record = tuple[Keys, list[Track | None], list[float]]


def _choose_id(ids: list[int], wanted: int | None, origin: str) -> int:
    if wanted in ids or (wanted is None and len(ids) == 1):
        return ids[0] if wanted is None else wanted
    listed = ", ".join(map(str, ids)) or "none"
    raise InputError(f"Choose a track in {origin} with --track-id. Its ids: {listed}.")


def _from_topic(topic: str, sequence: OpenSequence, track_id: int | None) -> Record:
    bag = bag_of(sequence.source, topic)
    by_stamp = {}
    with closing(bag.records(bag.require(topic, [TRACK_ARRAY]))) as records:
        for received, read in records:
            message = read()
            by_stamp[stamp_or_received(message, received)] = tracks_in(message), received
    ids = sorted({number for tracks, _ in by_stamp.values() for number in tracks})
    number, stamps = _choose_id(ids, track_id, topic), sorted(by_stamp)
    return (
        Keys(np.array(stamps), "stamp"),
        [by_stamp[stamp][0].get(number) for stamp in stamps],
        [by_stamp[stamp][1] for stamp in stamps],
    )


def _from_csv(path: str, _: OpenSequence, track_id: int | None) -> Record:
    table = read_table(Path(path))
    columns = named_columns(table)
    if not columns or not {"stamp", "id", "confidence", "state"} <= set(table.header):
        raise InputError(f"{path} is not a result file: it needs the header of `adnet track`.")
    by_id = keyed_rows(table, columns, np.arange(len(table.rows)))
    keys, rows = by_id[str(_choose_id([int(name) for name in by_id], track_id, path))]

    def track(row: int) -> Track:
        state = dict(zip(table.header, table.rows[row], strict=False)).get("state", "").upper()
        if state not in State.__members__:
            raise table.error(row, f"the state must be one of {', '.join(State.__members__)}.")
        confidence = table.number(row, table.header.index("confidence"))
        return Track.of(read_box(table, row, columns), confidence, State[state])

    return keys, [track(row) for row in rows], [np.nan] * len(rows)
