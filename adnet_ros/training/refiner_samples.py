"""What the refiner learns from: objects, each with a wrong box around it."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

import numpy as np

from adnet_ros.core.boxes import Array, iou
from adnet_ros.core.errors import InputError
from adnet_ros.evaluation.mot_sequences import MotSequence, find_mot_sequences, frames_with_rows
from adnet_ros.io.mot import read_mot
from adnet_ros.refiner.environment import MIN_SAMPLE_OVERLAP, laplace_samples
from adnet_ros.refiner.views import CROP_SIDE, crop_window
from adnet_ros.training.footage import Footage, Sighting
from adnet_ros.training.recordings import MIN_SIDE, cut_down
from adnet_ros.training.views import GREY_SHARE, PairSampler, View

MAX_SIGHTINGS = 2000  # from one sequence
KEPT_CONTEXT = 1.8  # target sides around its centre
SEQUENCE_SHARE = 0.5  # of the samples; the rest are from photographs
REAL_ERROR_SHARE = 0.5  # of the samples of an object that a detector or a tracker has boxed
# A photograph's weight by its box's height over width: most tracked objects are people on foot.
UPRIGHT_ASPECTS, UPRIGHT_WEIGHTS = (1.3, 2.3), (1, 7)


@dataclass(frozen=True)
class Guessed(Sighting):
    guesses: Array = field(default_factory=lambda: np.zeros((0, 4)))  # by detectors and trackers

    def wrong_box(self, rng: np.random.Generator) -> Array:
        if len(self.guesses) and rng.random() < REAL_ERROR_SHARE:
            return self.guesses[rng.integers(len(self.guesses))]
        return laplace_samples(self.box[None], rng)[0]


@dataclass
class Objects:
    photographs: Footage = field(default_factory=Footage)
    sequences: list[list[Guessed]] = field(default_factory=list)
    held_back: list[Guessed] = field(default_factory=list)

    def digest(self) -> str:
        parts = [part for seq in self.sequences for s in seq for part in (s.box, s.guesses)]
        labels = b"".join(part.tobytes() for part in parts) + self.photographs.digest().encode()
        return hashlib.sha256(labels).hexdigest()

    @cached_property
    def scenery(self) -> Footage:
        """Where augmentation finds its occluders."""
        return replace(self.photographs, clips=[list(each) for each in self.sequences])

    @cached_property
    def _still_weights(self) -> Array:
        sizes = np.array([still.box[2:] for still in self.photographs.stills])
        return np.interp(sizes[:, 1] / sizes[:, 0], UPRIGHT_ASPECTS, UPRIGHT_WEIGHTS).cumsum()

    def draw(self, rng: np.random.Generator) -> Guessed:
        stills = self.photographs.stills
        if self.sequences and (not stills or rng.random() < SEQUENCE_SHARE):
            sequence = self.sequences[rng.integers(len(self.sequences))]
            return sequence[rng.integers(len(sequence))]
        still = stills[self._still_weights.searchsorted(rng.uniform(0, self._still_weights[-1]))]
        return Guessed(still.image, still.box)

    def crops(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Augmented crops around wrong boxes, and the true boxes in them."""
        sampler = PairSampler(self.scenery, CROP_SIDE, rng)
        views = []
        for _ in range(count):
            sighting = self.draw(rng)
            window = crop_window(sighting.wrong_box(rng))
            view = View(window.crop(sighting.image), window.to_patch(sighting.box))
            views += sampler.varied([view], grey=rng.random() < GREY_SHARE)
        return np.stack([view.patch for view in views]), np.array([view.box for view in views])


def load_objects(
    paths: Sequence[Path],
    exclude: Sequence[str] = (),
    hold_back: float = 0,
    show: Callable[[list[MotSequence]], Iterable[MotSequence]] = iter,
) -> Objects:
    """The MOTChallenge sequences and the zips of photographs at the paths."""
    objects, found = Objects(), []
    for path in paths:
        archives = [path] if path.suffix == ".zip" else sorted(path.glob("*.zip"))
        sequences = [] if path.suffix == ".zip" else find_mot_sequences(path)
        if not archives and not sequences:
            raise InputError(f"{path} holds no sequence with gt/gt.txt, and no zip of photographs.")
        found += [s for s in sequences if not any(fnmatch(s.folder.name, p) for p in exclude)]
        for archive in archives:
            objects.photographs.add_photographs(archive)
    for sequence in show(found):
        sightings = _sightings(sequence)
        usable = round(len(sightings) * (1 - hold_back))
        objects.sequences += [sightings[:usable]] if usable else []
        objects.held_back += sightings[usable:]
    if not (objects.sequences or objects.photographs.stills):
        raise InputError(f"That leaves no object of {MIN_SIDE} pixels a side to train on.")
    return objects


def _sightings(sequence: MotSequence) -> list[Guessed]:
    truth = read_mot(sequence.truth)
    usable = truth.scored() & (truth.boxes[:, 2:].min(1) >= MIN_SIDE)
    usable &= np.isfinite(truth.boxes).all(1)
    spacing = max(1, -(-int(usable.sum()) // MAX_SIGHTINGS))
    guessed = [
        (file.boxes, file.rows_by_frame())
        for file in map(read_mot, [*sequence.results, *sequence.detections])
    ]
    sightings = []
    for frame, rows in frames_with_rows(sequence.source(), truth):
        kept = usable[rows] & ((frame.index + truth.ids[rows]) % spacing == 0)
        if not kept.any():
            continue
        boxes = [boxes[by_frame.get(frame.index, [])] for boxes, by_frame in guessed]
        guesses = np.concatenate([np.zeros((0, 4)), *boxes])
        overlaps = np.nan_to_num(iou(guesses[:, None], truth.boxes[rows]))
        for at in np.flatnonzero(kept):
            box, whole_image = truth.boxes[rows[at]], np.array([0, 0, *frame.image.shape[1::-1]])
            if iou(box, whole_image) == 0:
                continue  # MOTChallenge follows people out of the picture
            own = guesses[(overlaps.argmax(1) == at) & (overlaps[:, at] >= MIN_SAMPLE_OVERLAP)]
            cut = cut_down([frame.image], [box], KEPT_CONTEXT)
            (moved,) = np.array(cut.boxes)
            own = (own - (*box[:2], 0, 0)) * moved[2] / box[2] + (*moved[:2], 0, 0)
            sightings.append(Guessed(cut.images[0], moved, own))
    if usable.any() and not sightings:
        raise InputError(f"No box in {sequence.truth} is inside its frame. Are these its labels?")
    return sightings
