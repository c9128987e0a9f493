"""The folder that a training writes to, and resumes from."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError
from adnet_ros.core.settings import Settings
from adnet_ros.io.outputs import write_whole
from adnet_ros.training.curves import plot_curves
from adnet_ros.training.loop import Stage, read_curves, run_stage

PLAN, CHECKPOINTS, CURVES, PROFILE = "plan.json", "checkpoints", "curves.png", "profile.yaml"

# Consumes a stage's steps, showing their progress.
Follower = Callable[[Stage, Iterator[tuple[int, dict[str, float]]]], None]


class TrainingFolder:
    """Checkpoints are resumed only by the plan that made them: a dataclass with a `seed`."""

    def __init__(self, path: Path, weights: str, plan: Any, force: bool, follow: Follower) -> None:
        self.path, self.weights, self.checkpoints = path, path / weights, path / CHECKPOINTS
        self._seed, self._follow = plan.seed, follow
        self._curves: dict[str, dict[str, Array]] = {}
        text, file = json.dumps(asdict(plan), indent=1), path / PLAN
        resumes = file.exists() and file.read_text("utf-8") == text
        taken = any((path / name).exists() for name in (PLAN, weights, PROFILE, CURVES))
        if taken and not resumes and not force:
            raise InputError(
                f"{path} holds a training with other data or options (see its {PLAN}). "
                "Choose another folder, or start afresh with --force."
            )
        self.checkpoints.mkdir(parents=True, exist_ok=True)
        for checkpoint in self.checkpoints.glob("*.safetensors") if force else ():
            checkpoint.unlink()
        write_whole(file, text)

    def run(self, stage: Stage) -> None:
        if stage.steps:
            checkpoint = self.checkpoints / f"{stage.name}.safetensors"
            self._follow(stage, run_stage(stage, checkpoint, self._seed))
            self._curves[stage.name] = read_curves(checkpoint)
            plot_curves(self._curves, self.path / CURVES)

    def write_profile(self, settings: Settings) -> Path:
        """The starting profile, with the new weights."""
        values = settings.model_dump(exclude_unset=True) | {"weights": self.weights.name}
        write_whole(self.path / PROFILE, yaml.safe_dump(values, sort_keys=False))
        return self.path / PROFILE
