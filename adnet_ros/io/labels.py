"""The label file that `adnet label` writes."""

from pathlib import Path

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError
from adnet_ros.io.box_files import read_truth
from adnet_ros.io.frames import Frame
from adnet_ros.io.outputs import write_whole
from adnet_ros.io.stamps import format_stamp
from adnet_ros.io.tables import read_table

HEADER = "frame,stamp,x,y,w,h"


def labels_path(recording: Path) -> Path:
    """Beside the recording, where evaluation looks for it."""
    absolute = recording.absolute() if recording.name not in ("", "..") else recording.resolve()
    return absolute.with_name(absolute.name + ".labels.csv")


class LabelFile:
    """Adds to the labels that the file has, and saves after each one."""

    def __init__(self, path: Path, keep: bool) -> None:
        self._path, self._earlier = path, None
        self._lines = [HEADER]
        if keep and path.exists():
            table = read_table(path)
            if ",".join(table.header) != HEADER:
                raise InputError(f"{path} is not a label file. Choose another, or use --force.")
            self._earlier = read_truth(path) if table.rows else None
            # A spreadsheet may have saved it with other separators, which new rows cannot join.
            self._lines += [",".join(f.replace(",", ".") for f in row) for row in table.rows]

    def __len__(self) -> int:
        return len(self._lines) - 1

    def at(self, frame: Frame) -> Array | None:
        return self._earlier.at(frame) if self._earlier else None

    def add(self, frame: Frame, box: Array) -> None:
        stamp = format_stamp(frame.stamp)
        if any(f",{stamp}," in line for line in self._lines):  # a looped recording
            return
        self._lines.append(",".join([str(frame.index), stamp, *(f"{value:.2f}" for value in box)]))
        write_whole(self._path, "\n".join(self._lines) + "\n")
