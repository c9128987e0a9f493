"""Training footage in memory: clips, photographs with boxes, and cut-out objects."""

import csv
import hashlib
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError
from adnet_ros.io.drawing import canvas
from adnet_ros.io.pixels import PixelDecoder

MIN_STILL_SIDE = 12


@dataclass(frozen=True)
class Sighting:
    image: Array
    box: Array


@dataclass(frozen=True)
class Episode:
    """Consecutive frames. The first and the last have labels; those between may not."""

    images: list[Array]
    boxes: list[Array | None]


@dataclass
class Footage:
    """Similar things lie next to each other: clips by shape, the rest by class."""

    clips: list[list[Sighting]] = field(default_factory=list)
    stills: list[Sighting] = field(default_factory=list)
    cutouts: list[Array] = field(default_factory=list)  # BGRA, trimmed to the object
    episodes: list[Episode] = field(default_factory=list)

    def digest(self) -> str:
        """Of the labels, which tell one body of footage from another."""
        sightings = [*self.stills, *(sighting for clip in self.clips for sighting in clip)]
        return hashlib.sha256(np.array([each.box for each in sightings]).tobytes()).hexdigest()

    def add_photographs(self, archive: Path) -> None:
        """An image with a mask becomes a cut-out; any other gives a still for each of its boxes."""
        try:
            self._add_photographs(zipfile.Path(archive))
        except (KeyError, OSError, ValueError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{archive} must hold images/ and a boxes.csv of image,x,y,w,h,label ({error})."
            ) from None

    def _add_photographs(self, root: zipfile.Path) -> None:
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
                self.cutouts.append(np.dstack([images[name], mask])[y : y + height, x : x + width])
            elif box[2:].min() >= MIN_STILL_SIDE:
                self.stills.append(Sighting(images[name], box))
