"""One entrant on one sequence: run it, and save what came of it so that a rerun can resume."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError
from adnet_ros.core.weights import digest
from adnet_ros.evaluation.contenders import Answer, Contender, recorded, running
from adnet_ros.evaluation.failures import Failure, FailureCatcher
from adnet_ros.evaluation.replay import replay
from adnet_ros.evaluation.scores import Scores, overlaps, score
from adnet_ros.evaluation.sequences import OpenSequence, Sequence
from adnet_ros.io.box_files import is_visible
from adnet_ros.io.frames import Frame
from adnet_ros.io.outputs import write_whole
from adnet_ros.io.writers import csv_writer
from adnet_ros.tracker import Tracker
from adnet_ros.tracker.settings import load_settings


@dataclass(frozen=True)
class ProfileEntrant:
    name: str  # the profile, as the user gave it
    device: str = "auto"
    seed: int = 0

    def contender(self, sequence: OpenSequence) -> Contender:
        return running(_tracker(self), sequence)

    def identity(self) -> object:
        settings = load_settings(self.name)
        return self, settings.model_dump(exclude={"weights"}), digest(settings.weights)


@cache
def _tracker(entrant: ProfileEntrant) -> Tracker:
    return Tracker(entrant.name, entrant.device, seed=entrant.seed)


@dataclass(frozen=True)
class RecordedEntrant:
    name: str  # a result file or a topic
    track_id: int | None = None

    def contender(self, sequence: OpenSequence) -> Contender:
        return recorded(self.name, sequence, self.track_id)

    def identity(self) -> object:
        return self, _file_marks(Path(self.name))


Entrant = ProfileEntrant | RecordedEntrant


class Timeline(BaseModel, frozen=True, ser_json_inf_nan="constants"):
    frame: list[int]
    overlap: list[float]  # NaN without a label, -1 where the target is absent
    confidence: list[float]
    state: list[int]
    milliseconds: list[float]


class Outcome(BaseModel, frozen=True, ser_json_inf_nan="constants"):
    sequence: str
    entrant: str
    fingerprint: str = ""
    error: str | None = None
    scores: Scores | None = None
    refused_frames: int = 0
    timeline: Timeline | None = None
    failures: list[Failure] = []


def _file_marks(path: Path) -> object:
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in files if f.is_file()]


def _hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode(errors="replace")).hexdigest()


@cache
def _code_digest() -> str:
    """Saved runs are of no use once the tracker or the scoring has changed."""
    return _hash([path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))])


def _file_name(text: str) -> str:
    """The text itself where it is safe as a file name, else made safe and kept distinct."""
    safe = re.sub(r"[^\w.#-]+|^\.", "_", text)[-80:]
    return safe if safe == text else f"{safe}-{_hash(text)[:6]}"


@dataclass(frozen=True)
class Job:
    sequence: Sequence
    entrant: Entrant
    fingerprint: str  # changes with anything that could change the outcome
    stem: Path

    @classmethod
    def plan(cls, sequences: list[Sequence], entrants: list[Entrant], folder: Path) -> list["Job"]:
        identities = [entrant.identity() for entrant in entrants]
        marks = cache(_file_marks)
        return [
            cls(
                sequence,
                entrant,
                _hash((sequence.name, sequence.selection, inputs, identity, _code_digest())),
                folder / _file_name(entrant.name) / _file_name(sequence.name),
            )
            for sequence in sequences
            for inputs in [[marks(path) for path in (sequence.recording, *sequence.truth_files)]]
            for entrant, identity in zip(entrants, identities, strict=True)
        ]

    def file(self, suffix: str) -> Path:
        return self.stem.with_name(self.stem.name + suffix)

    def saved(self) -> Outcome | None:
        with suppress(OSError, ValidationError):
            outcome = Outcome.model_validate_json(self.file(".json").read_bytes())
            if outcome.fingerprint == self.fingerprint:
                return outcome
        return None

    def failed(self, error: str) -> Outcome:
        return Outcome(sequence=self.sequence.name, entrant=self.entrant.name, error=error)

    def run(self) -> Outcome:
        try:
            outcome = self._replay()
        except (InputError, OSError) as error:
            return self.failed(str(error))
        write_whole(self.file(".json"), outcome.model_dump_json())
        return outcome

    def _replay(self) -> Outcome:
        sequence = self.sequence.open()
        contender, catcher = self.entrant.contender(sequence), FailureCatcher(bool(sequence.truth))
        self.stem.parent.mkdir(parents=True, exist_ok=True)
        self.file(".json").unlink(missing_ok=True)
        with csv_writer(self.file(".csv")) as write:

            def watch(frame: Frame, answer: Answer, label: Array | None) -> None:
                write(frame, {1: answer.track})
                catcher.watch(frame, answer, label)

            (run,) = replay(sequence, {"": contender}, watch).values()
        if sequence.truth and not run["labelled"].any():
            raise InputError(f"No label in {sequence.truth.origin} is for a frame of this run.")
        overlap = np.where(is_visible(run["truth"]), overlaps(run), -1)
        return Outcome(
            sequence=self.sequence.name,
            entrant=self.entrant.name,
            fingerprint=self.fingerprint,
            scores=score(run),
            refused_frames=sequence.source.refused,
            failures=catcher.failures,
            timeline=Timeline(
                frame=run["frame"].tolist(),
                overlap=np.where(run["labelled"], overlap, np.nan).round(3).tolist(),
                confidence=run["confidence"].round(3).tolist(),
                state=run["state"].tolist(),
                milliseconds=(run["seconds"] * 1e3).round(3).tolist(),
            ),
        )
