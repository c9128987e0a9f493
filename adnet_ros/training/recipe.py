"""Training a tracker from start to finish."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from adnet_ros.core.torch_runtime import load_network
from adnet_ros.core.weights import check_weights
from adnet_ros.tracker.engines import SPECS
from adnet_ros.tracker.patch.graphs import PATCH_SIDE
from adnet_ros.tracker.settings import PatchSettings, TrackerSettings, load_settings
from adnet_ros.training.distillation import distillation_stage
from adnet_ros.training.export import Calibration, export
from adnet_ros.training.folder import TrainingFolder
from adnet_ros.training.footage import Footage
from adnet_ros.training.reinforcement import reinforcement_stage
from adnet_ros.training.supervised import supervised_stage
from adnet_ros.training.views import sample_batch

CALIBRATION_PAIRS, CALIBRATION_SIDE = 32, 160
WEIGHTS = "tracker.safetensors"


@dataclass(frozen=True)
class Plan:
    """All that decides the weights."""

    profile: str
    data: str  # a digest of the footage
    distil_steps: int | None  # None starts from the profile's weights
    steps: int
    rl_steps: int
    seed: int


def train_tracker(
    plan: Plan, footage: Footage, folder: TrainingFolder, device: torch.device
) -> Path:
    """Returns the profile that names the new weights."""
    settings = load_settings(plan.profile)
    spec = SPECS[settings.network]
    torch.manual_seed(plan.seed)
    if plan.distil_steps is None:
        check_weights(settings.weights, spec.name)
        network: Any = load_network(spec, settings.weights)
    else:
        network = spec.build().to(device)
        folder.run(distillation_stage(network.trunk, footage, plan.distil_steps, device))
    folder.run(
        supervised_stage(network, footage, plan.steps, device, is_new=plan.distil_steps is not None)
    )
    calibrations = _calibrations(network.cpu().eval(), settings, footage, plan.seed)
    if plan.rl_steps:
        start = folder.checkpoints / "before_reinforcement.safetensors"
        export(network, spec, start, calibrations)
        started = settings.model_copy(update={"weights": start})
        folder.run(
            reinforcement_stage(
                network, started, footage.episodes, plan.rl_steps, torch.get_num_threads()
            )
        )
    export(network, spec, folder.weights, calibrations)
    return folder.write_profile(settings)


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
