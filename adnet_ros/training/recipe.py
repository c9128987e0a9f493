"""Training a tracker from start to finish, in a folder that it can resume from."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import yaml

from adnet_ros.core.errors import InputError
from adnet_ros.core.torch_runtime import load_network
from adnet_ros.core.weights import check_weights
from adnet_ros.io.outputs import write_whole
from adnet_ros.tracker.engines import SPECS
from adnet_ros.tracker.patch.graphs import PATCH_SIDE
from adnet_ros.tracker.settings import PatchSettings, TrackerSettings, load_settings
from adnet_ros.training.curves import plot_curves
from adnet_ros.training.distillation import distillation_stage
from adnet_ros.training.export import Calibration, export
from adnet_ros.training.footage import Footage
from adnet_ros.training.loop import Stage, read_curves, run_stage
from adnet_ros.training.reinforcement import reinforcement_stage
from adnet_ros.training.supervised import supervised_stage
from adnet_ros.training.views import sample_batch

CALIBRATION_PAIRS, CALIBRATION_SIDE = 32, 160
PLAN, CHECKPOINTS, CURVES = "plan.json", "checkpoints", "curves.png"
WEIGHTS, PROFILE = "tracker.safetensors", "profile.yaml"

# Consumes a stage's steps, showing their progress.
Follower = Callable[[Stage, Iterator[tuple[int, dict[str, float]]]], None]


@dataclass(frozen=True)
class Plan:
    """All that decides the weights."""

    profile: str
    data: str  # a digest of the footage
    distil_steps: int | None  # None starts from the profile's weights
    steps: int
    rl_steps: int
    seed: int


def claim_folder(folder: Path, plan: Plan, force: bool) -> None:
    """Checkpoints are resumed only by the plan that made them."""
    text, file = json.dumps(asdict(plan), indent=1), folder / PLAN
    resumes = file.exists() and file.read_text("utf-8") == text
    taken = any((folder / name).exists() for name in (PLAN, WEIGHTS, PROFILE, CURVES))
    if taken and not resumes and not force:
        raise InputError(
            f"{folder} holds a training with other data or options (see its {PLAN}). "
            "Choose another folder, or start afresh with --force."
        )
    (folder / CHECKPOINTS).mkdir(parents=True, exist_ok=True)
    for checkpoint in (folder / CHECKPOINTS).glob("*.safetensors") if force else ():
        checkpoint.unlink()
    write_whole(file, text)


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"Cannot train on device {name}: {error}") from None


def train_tracker(
    plan: Plan, footage: Footage, folder: Path, device: torch.device, follow: Follower
) -> Path:
    """Returns the profile that names the new weights."""
    settings = load_settings(plan.profile)
    spec, curves = SPECS[settings.network], {}
    torch.manual_seed(plan.seed)

    def run(stage: Stage) -> None:
        if stage.steps:
            checkpoint = folder / CHECKPOINTS / f"{stage.name}.safetensors"
            follow(stage, run_stage(stage, checkpoint, plan.seed))
            curves[stage.name] = read_curves(checkpoint)
            plot_curves(curves, folder / CURVES)

    if plan.distil_steps is None:
        check_weights(settings.weights, spec.name)
        network: Any = load_network(spec, settings.weights)
    else:
        network = spec.build().to(device)
        run(distillation_stage(network.trunk, footage, plan.distil_steps, device))
    run(
        supervised_stage(network, footage, plan.steps, device, is_new=plan.distil_steps is not None)
    )
    calibrations = _calibrations(network.cpu().eval(), settings, footage, plan.seed)
    if plan.rl_steps:
        start = folder / CHECKPOINTS / "before_reinforcement.safetensors"
        export(network, spec, start, calibrations)
        started = settings.model_copy(update={"weights": start})
        run(
            reinforcement_stage(
                network, started, footage.episodes, plan.rl_steps, torch.get_num_threads()
            )
        )
    export(network, spec, folder / WEIGHTS, calibrations)
    values = settings.model_dump(exclude_unset=True) | {"weights": WEIGHTS}
    write_whole(folder / PROFILE, yaml.safe_dump(values, sort_keys=False))
    return folder / PROFILE


@torch.no_grad()
def _calibrations(
    network: Any, settings: TrackerSettings, footage: Footage, seed: int
) -> dict[str, Calibration]:
    """Inputs like those that the int8 graph will see."""
    side = PATCH_SIDE if isinstance(settings, PatchSettings) else CALIBRATION_SIDE
    patches, boxes = sample_batch(footage, CALIBRATION_PAIRS, side, np.random.default_rng(seed))
    if isinstance(settings, PatchSettings):
        return {"embed": [(patch,) for patch in patches[:, None]]}
    features, _ = network.embed(torch.from_numpy(patches))
    templates = network.template(features, torch.from_numpy(boxes)).roll(CALIBRATION_PAIRS, 0)
    return {"observe": list(zip(patches[:, None], templates.numpy()[:, None], strict=True))}
