"""Ground truth: where a target is, in every frame or in a few."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError
from adnet_ros.io.frames import Frame
from adnet_ros.io.stamps import SECOND
from adnet_ros.io.tables import Table, read_table

ABSENT = np.full(4, np.nan)
STAMP_TOLERANCE = SECOND // 1000  # a spreadsheet keeps only 15 of a stamp's digits
MOT_COLUMNS = (6, 7, 9, 10)
MOT_FIELDS = ("frame", "id", "x", "y", "w", "h")

_MOT_NAMES = ("frame", "id", "bbleft", "bbtop", "bbwidth", "bbheight")
_ALIASES = {
    "x": ("x", "left", "bbleft", "x1", "xmin"),
    "y": ("y", "top", "bbtop", "y1", "ymin"),
    "w": ("w", "width", "bbwidth"),
    "h": ("h", "height", "bbheight"),
    "right": ("x2", "xmax", "right"),
    "bottom": ("y2", "ymax", "bottom"),
    "frame": ("frame",),
    "stamp": ("stamp",),
    "id": ("id",),
}


def is_visible(boxes: Array) -> Array:
    return np.asarray(np.isfinite(boxes).all(-1))


@dataclass(frozen=True)
class Keys:
    """Which frames a list of entries belongs to."""

    values: Array  # rising
    kind: Literal["row", "frame", "stamp"]  # "row" promises one entry for each frame

    def find(self, frame: Frame) -> int | None:
        key, slack = (frame.stamp, STAMP_TOLERANCE) if self.kind == "stamp" else (frame.index, 0)
        after = int(self.values.searchsorted(key))
        nearby = [at for at in (after - 1, after) if 0 <= at < len(self.values)]
        nearest = min(nearby, key=lambda at: abs(self.values[at] - key), default=None)
        return nearest if nearest is not None and abs(self.values[nearest] - key) <= slack else None


@dataclass(frozen=True)
class Truth:
    origin: str
    keys: Keys
    boxes: Array  # ABSENT where the target cannot be seen

    def at(self, frame: Frame) -> Array | None:
        """None where the frame has no label."""
        row = self.keys.find(frame)
        return None if row is None else self.boxes[row]


def read_truth(path: Path, target: str | None = None) -> Truth:
    truths = read_truths(path)
    if not any(truths):
        return truths[""]
    if target in truths or (target is None and len(truths) == 1):
        return truths[target or next(iter(truths))]
    raise InputError(f"{path} holds the ids {', '.join(truths)}; choose one as the target.")


def read_truths(path: Path) -> dict[str, Truth]:
    """Each target in a file by id, which is empty where the file has no ids."""
    table = read_table(path)
    if not table.rows:
        raise InputError(f"{path} holds no boxes.")
    columns = named_columns(table)
    rows = np.arange(len(table.rows))
    if columns is None and table.width(0) in MOT_COLUMNS:
        return _mot_truths(table)
    boxes = np.array([read_box(table, row, columns) for row in rows.tolist()])
    if path.name.startswith("groundtruth_rect"):  # OTB counts from 1
        boxes[:, :2] -= 1
    if not columns or not {"stamp", "frame"} & columns.keys():
        return {"": Truth(str(path), Keys(rows, "row"), boxes)}
    return {
        name: Truth(str(path), keys, boxes[chosen])
        for name, (keys, chosen) in keyed_rows(table, columns, rows).items()
    }


def named_columns(table: Table) -> dict[str, int] | None:
    """Where the header puts each field, or None where position decides."""
    names = [re.sub(r"\(.*\)|\[.*\]|[\W_]", "", name) for name in table.header]
    if "bbleft" in names and any(
        names.index(n) != at for at, n in enumerate(_MOT_NAMES) if n in names
    ):
        raise InputError(
            f"{table.path}: MOTChallenge's columns must come in the order "
            "frame, id, bb_left, bb_top, bb_width, bb_height."
        )
    if not names or "x4" in names or "bbleft" in names:  # polygons, and MOTChallenge rows
        return None
    columns = {f: names.index(a) for f, known in _ALIASES.items() for a in known if a in names}
    if not any({"x", "y", *size} <= columns.keys() for size in (("w", "h"), ("right", "bottom"))):
        raise InputError(
            f"{table.path}: the header ({', '.join(table.header)}) does not say where the box is. "
            "Name its columns x, y, w and h."
        )
    return columns


def read_box(table: Table, row: int, columns: dict[str, int] | None) -> Array:
    if columns is not None:
        sized = "w" in columns and "h" in columns
        fields = ("x", "y", "w", "h") if sized else ("x", "y", "right", "bottom")
        box = np.array([table.number(row, columns[field]) for field in fields])
        box[2:] -= 0 if sized else box[:2]
    else:
        box = np.array([table.number(row, column) for column in range(table.width(row))])
        if len(box) == 8:
            corners = box.reshape(4, 2)
            box = np.concatenate([corners.min(0), np.ptp(corners, axis=0)])
        elif len(box) != 4 and not np.isnan(box).all():
            raise table.error(
                row, f"there are {len(box)} values; a box is x, y, w, h or a polygon's 8 numbers."
            )
    if np.isnan(box).all() or (box[2:] == 0).any() or (box == -1).all():
        return ABSENT
    if not np.isfinite(box).all() or box[2:].min() < 0:
        raise table.error(row, "a box needs four numbers and a positive size, or else four `nan`.")
    return box


def keyed_rows(table: Table, columns: dict[str, int], rows: Array) -> dict[str, tuple[Keys, Array]]:
    """For each id, its rows in the order of their stamps or, without stamps, their frames."""
    kind: Literal["stamp", "frame"] = "stamp" if "stamp" in columns else "frame"
    by_id: dict[str, dict[int, int]] = {}
    for row in rows:
        value = table.number(row, columns[kind])
        if not 0 <= value < 2**33 or (kind == "frame" and value % 1):
            unit = "in seconds" if kind == "stamp" else "a whole number"
            raise table.error(row, f"the {kind} must be {unit}, and not negative.")
        key = round(value * SECOND) if kind == "stamp" else int(value)
        name = f"{table.number(row, columns['id']):.0f}" if "id" in columns else ""
        if by_id.setdefault(name, {}).setdefault(key, row) != row:
            earlier = table.lines[by_id[name][key]]
            raise table.error(row, f"this {kind} is already on line {earlier}.")
    return {
        name: (Keys(np.array(sorted(at)), kind), np.array([at[key] for key in sorted(at)]))
        for name, at in by_id.items()
    }


def is_scored_in_mot(table: Table, row: int) -> bool:
    extra = [table.number(row, column) for column in range(6, table.width(row))]
    if len(extra) == 3 and (extra[1] not in (1, -1) or extra[2] == 0):  # class, visibility
        return False
    return not extra or extra[0] != 0


def _mot_truths(table: Table) -> dict[str, Truth]:
    """Frames and pixels count from 1. Rows that the benchmark ignores are left unlabelled."""
    rows = np.array([row for row in range(len(table.rows)) if is_scored_in_mot(table, row)])
    columns = {name: at for at, name in enumerate(MOT_FIELDS)}
    return {
        name: Truth(
            str(table.path),
            Keys(keys.values - 1, "frame"),
            np.array([read_box(table, row, columns) for row in chosen]) - (1, 1, 0, 0),
        )
        for name, (keys, chosen) in keyed_rows(table, columns, rows).items()
    }
