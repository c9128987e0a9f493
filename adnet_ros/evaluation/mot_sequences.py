"""Sequences in MOTChallenge's layout: footage, gt/gt.txt, and others' boxes beside them."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError
from adnet_ros.evaluation.layouts import find_recordings
from adnet_ros.io.frames import Frame, Source
from adnet_ros.io.mot import MotFile
from adnet_ros.io.sources import files_in, open_source


@dataclass(frozen=True)
class MotSequence:
    name: str
    folder: Path

    @property
    def truth(self) -> Path:
        return self.folder / "gt/gt.txt"

    @property
    def results(self) -> list[Path]:
        """Trackers' outputs."""
        return self._files("results")

    @property
    def detections(self) -> list[Path]:
        return self._files("det")

    def source(self) -> Source:
        return open_source(self.folder)

    def _files(self, name: str) -> list[Path]:
        folder = self.folder / name
        return files_in(folder, {".txt", ".csv"}) if folder.is_dir() else []


def find_mot_sequences(path: Path) -> list[MotSequence]:
    found = (MotSequence(name, folder) for name, folder in find_recordings(path).items())
    return [sequence for sequence in found if sequence.truth.is_file()]


def frames_with_rows(source: Source, file: MotFile) -> Iterator[tuple[Frame, Array]]:
    """Each frame that the file has rows for, with those rows."""
    by_frame, needed = file.rows_by_frame(), int(file.frames.max()) + 1

    def check_length() -> None:
        if (count := source.count_exactly()) < needed:
            raise InputError(
                f"{file.table.path} has boxes for frame {needed}, but {source.name} has only "
                f"{count} frames."
            )

    if source.count is not None and source.count < needed:
        check_length()
    with closing(source.frames()) as frames:
        for frame in frames:
            if frame.index in by_frame:
                yield frame, by_frame[frame.index]
            if frame.index + 1 >= needed:
                return
    check_length()  # the container's count was wrong, or its last frames were unusable
