"""Finding the sequences in a recording or a folder, in the layouts of the common data sets."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from natsort import natsorted

from adnet_ros.core.errors import InputError
from adnet_ros.evaluation.sequences import Selection, Sequence, topic_truth
from adnet_ros.io.bags import is_bag
from adnet_ros.io.box_files import Truth, read_truth, read_truths
from adnet_ros.io.labels import labels_path
from adnet_ros.io.sources import VIDEO_SUFFIXES, find_footage
from adnet_ros.io.tables import read_table

ABSENCE_FILES = ("absence.label", "full_occlusion.txt", "out_of_view.txt")  # GOT-10k; LaSOT
MAX_DEPTH = 4
OUR_OUTPUTS = ("report.json", "plan.json")  # folders with these hold no recording
# OTB ships more frames of these than it labels.
OTB_LABELLED_SPANS = {
    "David": range(299, 770),
    "Diving": range(215),
    "Football1": range(74),
    "Freeman3": range(460),
    "Freeman4": range(283),
}


def find_recordings(path: Path) -> dict[str, Path]:
    """The recordings at or under the path, by name."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    return {
        path.resolve().name if recording == path else str(recording.relative_to(path)): recording
        for recording in (_recordings(path, MAX_DEPTH) if path.is_dir() else [path])
    }


def find_sequences(path: Path, selection: Selection) -> list[Sequence]:
    recordings = find_recordings(path)
    if not recordings:
        raise InputError(f"{path} holds no video, bag or folder of frames.")
    if len(recordings) > 1 and selection.truth and Path(selection.truth).is_file():
        raise InputError(f"One truth file cannot serve the {len(recordings)} recordings in {path}.")
    return [
        sequence
        for name, recording in recordings.items()
        for sequence in _sequences(Sequence(name, recording, selection))
    ]


def _recordings(folder: Path, depth: int) -> Iterator[Path]:
    if is_bag(folder) or _truth_files(folder):
        yield folder
        return
    inside: list[Path] = []
    for entry in natsorted(folder.iterdir()) if depth else []:
        if entry.name.startswith(".") or any((entry / mark).exists() for mark in OUR_OUTPUTS):
            continue
        if entry.is_dir():
            inside += _recordings(entry, depth - 1)
        elif is_bag(entry) or entry.suffix.lower() in VIDEO_SUFFIXES:
            inside.append(entry)
    footage = find_footage(folder)
    is_one_clip = footage and footage.is_dir() and (not inside or inside == [footage])
    yield from [folder] if is_one_clip else inside


def _truth_files(recording: Path) -> list[Path]:
    if labels_path(recording).is_file():
        return [labels_path(recording)]
    folder = recording.parent if recording.stem == "video" and recording.is_file() else recording
    for pattern in ("groundtruth.txt", "groundtruth_rect*.txt", "gt/gt.txt"):
        # OTB ships one truth file that is empty, beside the real one.
        found = sorted(folder.glob(pattern))
        if files := [file for file in found if len(found) == 1 or file.stat().st_size]:
            return files
    return []


def _sequences(plain: Sequence) -> Iterator[Sequence]:
    given, target = plain.selection.truth, plain.selection.target
    if given and is_bag(plain.recording) and not Path(given).suffix and not Path(given).is_file():
        yield replace(plain, read_truth=partial(topic_truth, plain.recording, given, target))
        return
    files = [Path(given)] if given else _truth_files(plain.recording)
    if not files:
        yield plain
    for file in files:
        flags = [file.with_name(name) for name in ABSENCE_FILES if file.with_name(name).exists()]
        is_otb = file.name.startswith("groundtruth_rect")
        for suffix, read in _targets(file, flags, target).items():
            part = file.suffixes[0] if len(files) > 1 else ""
            yield replace(
                plain,
                name=plain.name + part + suffix,
                read_truth=read,
                truth_files=(file, *flags),
                labelled_span=OTB_LABELLED_SPANS.get(file.resolve().parent.name)
                if is_otb
                else None,
            )


def _targets(file: Path, flags: list[Path], target: str | None) -> dict[str, Callable[[], Truth]]:
    """Each identity in a MOTChallenge file is a sequence. Errors wait for that sequence's run."""
    try:
        truths = read_truths(file) if target is None and file.name == "gt.txt" else {}
    except InputError:
        truths = {}
    if len(truths) > 1:
        return {f"#{name}": partial(replace, truth) for name, truth in truths.items()}
    return {"": partial(_with_absences, file, flags, target)}


def _with_absences(file: Path, flag_files: list[Path], target: str | None) -> Truth:
    truth = read_truth(file, target)
    for path in flag_files if truth.keys.kind == "row" else []:
        absent = np.array([text == "1" for row in read_table(path).rows for text in row if text])
        if len(absent) != len(truth.boxes):
            raise InputError(f"{path} has {len(absent)} flags for {len(truth.boxes)} boxes.")
        truth.boxes[absent] = np.nan
    return truth
