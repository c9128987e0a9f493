"""Training footage in memory: clips, photographs with boxes, and cut-out objects."""

import csv
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

import cv2
import numpy as np

from adnet_ros.core.boxes import Array, centre
from adnet_ros.core.errors import InputError
from adnet_ros.evaluation import sequences
from adnet_ros.evaluation.layouts import find_sequences
from adnet_ros.io.drawing import canvas
from adnet_ros.io.pixels import PixelDecoder

MIN_SIDE = 6
MAX_FRAMES_PER_CLIP = 200
KEPT_TARGET_SIDE = 64  # pixels; more detail than this never reaches the network
KEPT_CONTEXT = 3.0  # target sides around its centre


@dataclass(frozen=True)
class Sighting:
    image: Array
    box: Array


@dataclass
class Footage:
    """Similar things lie next to each other: clips by shape, the rest by class."""

    clips: list[list[Sighting]] = field(default_factory=list)
    stills: list[Sighting] = field(default_factory=list)
    cutouts: list[Array] = field(default_factory=list)  # BGRA, trimmed to the object


def load_footage(
    folder: Path,
    exclude: Sequence[str] = (),
    show: Callable[[list[sequences.Sequence]], Iterable[sequences.Sequence]] = iter,
) -> Footage:
    """Every labelled recording under the folder, and each zip of photographs in it."""
    footage = Footage()
    chosen = [
        sequence
        for sequence in find_sequences(folder, sequences.Selection())
        if not any(fnmatch(sequence.recording.name, pattern) for pattern in exclude)
    ]
    footage.clips = [clip for sequence in show(chosen) if (clip := list(_sightings(sequence)))]
    footage.clips.sort(key=lambda clip: np.median([s.box[2] / s.box[3] for s in clip]))
    for archive in sorted(folder.glob("*.zip")):
        try:
            _load_archive(archive, footage)
        except (InputError, KeyError, OSError, ValueError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{archive} must hold images/ and a boxes.csv of image,x,y,w,h,label ({error})."
            ) from None
    if not (footage.clips or footage.stills):
        raise InputError(f"{folder} holds no labelled target of {MIN_SIDE} pixels a side or more.")
    return footage


def _sightings(sequence: sequences.Sequence) -> Iterator[Sighting]:
    """Evenly spaced labelled frames, cut down to the target's surroundings to bound memory."""
    opened = sequence.open()
    if opened.truth is None:
        raise InputError(f"{sequence.recording} has no labels. Label it, or --exclude it.")
    spacing = -(-len(opened.truth.boxes) // MAX_FRAMES_PER_CLIP)
    labelled = ((frame.image, box) for frame, box in opened.labelled_frames() if box is not None)
    for index, (image, box) in enumerate(labelled):
        if index % spacing or not box[2:].min() >= MIN_SIDE:
            continue
        side = np.sqrt(box[2:].prod())
        reach = KEPT_CONTEXT * np.sqrt(side * box[2:])
        left, top = (centre(box) - reach).clip(0).astype(int)
        right, bottom = (centre(box) + reach).clip(0).astype(int)
        shrink = min(1.0, KEPT_TARGET_SIDE / side)
        surroundings = image[top:bottom, left:right]
        if min(surroundings.shape[:2]) * shrink < 1:
            raise InputError(f"{opened.truth.origin} has a box outside the image: {box.tolist()}.")
        kept = cv2.resize(surroundings, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        yield Sighting(canvas(kept), (box - (left, top, 0, 0)) * shrink)


def _load_archive(path: Path, footage: Footage) -> None:
    """An image with a mask becomes a cut-out; any other gives one still for each of its boxes."""
    root = zipfile.Path(path)

    def decode(entry: zipfile.Path) -> Array:
        return canvas(PixelDecoder().file(np.frombuffer(entry.read_bytes(), np.uint8)))

    images: dict[str, Array] = {}
    rows = csv.DictReader((root / "boxes.csv").read_text("utf-8-sig").splitlines())
    for row in sorted(rows, key=lambda row: row["label"]):
        name, box = row["image"], np.array([float(row[key]) for key in "xywh"])
        if name not in images:
            images[name] = decode(root / "images" / name)
        mask_entry = root / "masks" / Path(name).with_suffix(".png").name
        if mask_entry.exists():
            mask = decode(mask_entry)[..., 0].copy()
            x, y, width, height = cv2.boundingRect(mask)
            footage.cutouts.append(np.dstack([images[name], mask])[y : y + height, x : x + width])
        elif box[2:].min() >= 2 * MIN_SIDE:
            footage.stills.append(Sighting(images[name], box))
