"""MOTChallenge files: a row of frame, id, box and more for each object in each frame."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError
from adnet_ros.io.box_files import MOT_FIELDS, is_scored_in_mot, named_columns
from adnet_ros.io.tables import Table, read_table

FIRST_PIXEL = np.array([1, 1, 0, 0])


@dataclass(frozen=True)
class MotFile:
    table: Table
    frames: Array  # counted from 0, as the boxes are
    ids: Array
    boxes: Array
    rest: list[list[float]]  # each row's further values

    def rows_by_frame(self) -> dict[int, Array]:
        order = np.argsort(self.frames, kind="stable")
        frames, firsts = np.unique(self.frames[order], return_index=True)
        return dict(zip(frames.tolist(), np.split(order, firsts[1:]), strict=True))

    def scored(self) -> Array:
        """Of ground truth: the rows that the benchmark does not ignore."""
        return np.array([is_scored_in_mot(self.table, row) for row in range(len(self.frames))])

    def text(self, boxes: Array, rows: Array | None = None) -> str:
        """The file with other boxes, in its own order."""
        lines = []
        for row in range(len(boxes)) if rows is None else rows:
            decimals = 9 if np.array_equal(boxes[row], self.boxes[row]) else 2
            box = (boxes[row] + FIRST_PIXEL).round(decimals)
            values = (self.frames[row] + 1, self.ids[row], *box, *self.rest[row])
            lines.append(",".join(repr(float(value)).removesuffix(".0") for value in values) + "\n")
        return "".join(lines)


def read_mot(path: Path) -> MotFile:
    table = read_table(path)
    if not table.rows:
        raise InputError(f"{path} holds no boxes.")
    columns = named_columns(table)
    if columns is not None and [columns.get(name) for name in MOT_FIELDS] != list(range(6)):
        raise InputError(f"{path} must have MOTChallenge's columns: frame, id, x, y, w, h, ...")
    rows = [
        [table.number(row, column) for column in range(max(6, table.width(row)))]
        for row in range(len(table.rows))
    ]
    for row, (frame, identity, *_) in enumerate(rows):
        if not 1 <= frame < 2**31 or frame % 1:
            raise table.error(row, "the frame must be a whole number, counted from 1.")
        if not abs(identity) < 2**53 or identity % 1:
            raise table.error(row, "the id must be a whole number, or -1 for none.")
    first = np.array([row[:6] for row in rows])
    frames, ids = first[:, :2].astype(int).T
    return MotFile(table, frames - 1, ids, first[:, 2:] - FIRST_PIXEL, [row[6:] for row in rows])
