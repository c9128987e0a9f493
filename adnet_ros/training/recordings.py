"""From labelled recordings to training footage, with some of them held back for scoring."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import cv2
import numpy as np

from adnet_ros.core.boxes import Array, centre, iou
from adnet_ros.core.errors import InputError
from adnet_ros.evaluation import sequences
from adnet_ros.evaluation.contenders import running
from adnet_ros.evaluation.layouts import find_sequences
from adnet_ros.evaluation.replay import replay
from adnet_ros.evaluation.scores import Scores, summarise_runs
from adnet_ros.io.drawing import canvas
from adnet_ros.tracker import Tracker
from adnet_ros.training.footage import Episode, Footage, Sighting

MIN_SIDE = 6
MAX_SIGHTINGS, MAX_EPISODES = 200, 16  # from one recording
EPISODE_FRAMES, MAX_EPISODE_FRAMES = 10, 60
KEPT_TARGET_SIDE = 64  # pixels; more detail than this never reaches the network
KEPT_CONTEXT = 3.0  # target sides around its centre
MIN_TO_HOLD_WHOLE = 4  # recordings; with fewer, the end of each is held back instead


@dataclass(frozen=True)
class HeldBack:
    sequence: sequences.Sequence
    first_frame: int


def load_footage(
    path: Path,
    selection: sequences.Selection,
    exclude: Sequence[str] = (),
    hold_back: float = 0,
    label_every: int = 1,
    show: Callable[[list[sequences.Sequence]], Iterable[sequences.Sequence]] = iter,
) -> tuple[Footage, list[HeldBack]]:
    """Whatever `adnet evaluate` reads at the path, and each zip of photographs in it."""
    found = [
        sequence
        for sequence in find_sequences(path, selection)
        if not any(fnmatch(sequence.recording.name, pattern) for pattern in exclude)
    ]
    recordings, held_whole = list(dict.fromkeys(s.recording for s in found)), []
    if hold_back and len(recordings) >= MIN_TO_HOLD_WHOLE:
        count = max(1, round(hold_back * len(recordings)))
        held_whole = [
            recordings[(2 * n + 1) * len(recordings) // (2 * count)] for n in range(count)
        ]
    footage, held = Footage(), []
    for sequence in show(found):
        share = 1.0 if sequence.recording in held_whole else 0.0 if held_whole else hold_back
        first_held = _add_recording(footage, sequence, share, label_every)
        held += [] if first_held is None else [HeldBack(sequence, first_held)]
    footage.clips.sort(key=lambda clip: np.median([s.box[2] / s.box[3] for s in clip]))
    for archive in sorted(path.glob("*.zip")):
        footage.add_photographs(archive)
    if not (footage.clips or footage.stills):
        raise InputError(f"{path} leaves no target of {MIN_SIDE} pixels a side to train on.")
    return footage, held


def _add_recording(
    footage: Footage, sequence: sequences.Sequence, hold_back: float, label_every: int
) -> int | None:
    """Returns the frame that scoring starts on, if there is enough held back to score."""
    opened = sequence.open()
    if opened.truth is None:
        raise InputError(f"{sequence.recording} has no labels. Label it, or --exclude it.")
    usable = round(len(opened.truth.boxes) * (1 - hold_back))
    spacing = -(-max(usable, 1) // (MAX_SIGHTINGS * label_every)) * label_every
    clip, episodes = [], _EpisodeCutter()
    held: list[int] = []
    labels = 0
    for frame, box in opened.labelled_frames():
        if box is not None:
            row, labels = opened.truth.keys.find(frame) or 0, labels + 1
            whole_image = np.array([0, 0, *frame.image.shape[1::-1]])
            if iou(box, whole_image) == 0:
                raise InputError(
                    f"In {opened.truth.origin}, the box of frame {frame.index} is outside the "
                    f"{whole_image[2]}x{whole_image[3]} image. Are these its labels?"
                )
            if row >= usable:
                held += [frame.index] if np.isfinite(box).all() else []
                continue
            if row % spacing == 0 and box[2:].min() >= MIN_SIDE:
                kept = cut_down([frame.image], [box])
                clip.append(Sighting(kept.images[0], kept.boxes[0]))  # type: ignore[arg-type]
            box = None if row % label_every else box
        episodes.add(frame.image, box)
    if not labels:
        raise sequences.never_started(opened.source)
    footage.clips += [clip] if clip else []
    footage.episodes += episodes.kept
    return held[0] if len(held) > 1 else None


class _EpisodeCutter:
    """Cuts a recording at its labels, and keeps an evenly spaced few of the pieces."""

    def __init__(self) -> None:
        self.kept: list[Episode] = []
        self._open = Episode([], [])
        self._count, self._spacing = 0, 1

    def add(self, image: Array, box: Array | None) -> None:
        is_usable = box is None or box[2:].min() >= MIN_SIDE
        if not is_usable or len(self._open.images) > MAX_EPISODE_FRAMES:
            self._open = Episode([], [])
        if not is_usable or (box is None and not self._open.images):
            return
        self._open.images.append(image)
        self._open.boxes.append(box)
        if box is not None and len(self._open.images) > EPISODE_FRAMES:
            if self._count % self._spacing == 0:
                self.kept.append(cut_down(self._open.images, self._open.boxes))
            if len(self.kept) > MAX_EPISODES:
                self.kept, self._spacing = self.kept[::2], 2 * self._spacing
            self._count += 1
            self._open = Episode([image], [box])


def cut_down(
    images: list[Array], boxes: list[Array | None], context: float = KEPT_CONTEXT
) -> Episode:
    """Only the labels' surroundings, and no larger than needed, to bound memory."""
    known = np.array([box for box in boxes if box is not None])
    sides = np.sqrt(known[:, 2:].prod(1, keepdims=True))
    reach = context * np.sqrt(sides * known[:, 2:])
    left, top = (centre(known) - reach).min(0).clip(0).astype(int)
    right, bottom = (centre(known) + reach).max(0).astype(int)
    shrink = min(1.0, KEPT_TARGET_SIDE / sides.min())

    def cut(image: Array) -> Array:
        part = image[top:bottom, left:right]
        return canvas(cv2.resize(part, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA))

    moved = [box if box is None else (box - (left, top, 0, 0)) * shrink for box in boxes]
    return Episode([cut(image) for image in images], moved)


def score_held_back(tracker: Tracker, held: list[HeldBack]) -> Scores:
    runs: list[Array] = []
    for part in held:
        opened = part.sequence.open()
        runs += replay(opened, {"": running(tracker, opened, part.first_frame)}).values()
    return summarise_runs(runs)
