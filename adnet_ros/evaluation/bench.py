"""Accuracy and time beside OpenCV's trackers: the same frames, in turn, in one process."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError
from adnet_ros.evaluation.contenders import SingleTracker, running
from adnet_ros.evaluation.replay import replay
from adnet_ros.evaluation.scores import Scores, score, summarise_runs
from adnet_ros.evaluation.sequences import Sequence

START_SPACING = 5  # frames between the starts of repeated runs


@dataclass
class Standing:
    """One tracker's runs, by how many frames were skipped and then by sequence."""

    runs: dict[int, dict[str, Array]] = field(default_factory=dict)

    def summary(self) -> Scores:
        return summarise_runs([run for runs in self.runs.values() for run in runs.values()])

    def auc_by_start(self) -> list[float]:
        return [_mean_auc(list(runs.values())) for runs in self.runs.values()]

    def auc_by_sequence(self) -> dict[str, float]:
        return {
            name: _mean_auc([runs[name] for runs in self.runs.values() if name in runs])
            for name in self.runs[0]
        }

    def slowest_init_ms(self) -> float:
        return float(
            max(r["seconds"][0] for runs in self.runs.values() for r in runs.values()) * 1e3
        )


def _mean_auc(runs: list[Array]) -> float:
    return float(np.mean([score(run).auc or 0 for run in runs]))


class Bench:
    def __init__(self, trackers: Mapping[str, SingleTracker], starts: int) -> None:
        self._trackers, self._starts = trackers, starts
        self.standings = {name: Standing() for name in trackers}

    def run(self, sequence: Sequence) -> None:
        opened = sequence.open()
        if opened.truth is None:
            raise InputError(f"{sequence.recording} has no ground truth.")
        for skip in range(0, self._starts * START_SPACING, START_SPACING):
            contenders = {name: running(t, opened, skip) for name, t in self._trackers.items()}
            for name, run in replay(opened, contenders).items():
                self.standings[name].runs.setdefault(skip, {})[sequence.name] = run
