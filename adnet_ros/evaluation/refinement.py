"""Refining a file of boxes on its footage."""

from collections.abc import Iterator

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError
from adnet_ros.evaluation.mot_sequences import frames_with_rows
from adnet_ros.io.frames import Frame, Source
from adnet_ros.io.mot import MotFile
from adnet_ros.refiner import Refiner


def refined_frames(
    refiner: Refiner, source: Source, file: MotFile
) -> Iterator[tuple[Frame, Array, Array]]:
    """Each frame that has boxes, with its rows of the file and their refined boxes."""
    for frame, rows in frames_with_rows(source, file):
        try:
            boxes = refiner.refine(frame.image, file.boxes[rows], file.ids[rows].tolist())
        except InputError as error:
            raise InputError(f"{file.table.path}, frame {frame.index + 1}: {error}") from None
        yield frame, rows, boxes
