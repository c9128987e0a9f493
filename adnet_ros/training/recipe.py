"""Training the tracker from start to finish, in a folder that it can resume from."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch

from adnet_ros.core.errors import InputError
from adnet_ros.io.outputs import write_whole
from adnet_ros.tracker.graphs import SHARED_FEATURE_NETWORK
from adnet_ros.tracker.network import SharedFeatureNetwork
from adnet_ros.training.distillation import distillation_stage
from adnet_ros.training.export import Calibration, export
from adnet_ros.training.footage import Footage
from adnet_ros.training.loop import Stage, run_stage
from adnet_ros.training.supervised import supervised_stage
from adnet_ros.training.views import sample_batch

CALIBRATION_PAIRS, CALIBRATION_SIDE = 32, 160
PLAN, CHECKPOINTS, WEIGHTS, PROFILE = (
    "plan.json",
    "checkpoints",
    "tracker.safetensors",
    "profile.yaml",
)

# Consumes a stage's steps, showing their progress.
Follower = Callable[[Stage, Iterator[tuple[int, dict[str, float]]]], None]


def claim_folder(folder: Path, plan: dict[str, object], force: bool) -> None:
    """Checkpoints are resumed only by the plan that made them."""
    text, file = json.dumps(plan, indent=1), folder / PLAN
    resumes = file.exists() and file.read_text("utf-8") == text
    if not resumes and not force and any((folder / n).exists() for n in (PLAN, WEIGHTS, PROFILE)):
        raise InputError(
            f"{folder} holds another training. Repeat its command (see {PLAN}) to resume it, "
            "choose another folder, or start afresh with --force."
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
    footage: Footage,
    folder: Path,
    distil_steps: int,
    steps: int,
    device: torch.device,
    seed: int,
    follow: Follower,
) -> Path:
    """Returns the profile that names the new weights."""
    torch.manual_seed(seed)
    network = SharedFeatureNetwork().to(device)

    def run(stage: Stage) -> None:
        follow(stage, run_stage(stage, folder / CHECKPOINTS / f"{stage.name}.safetensors", seed))

    run(distillation_stage(network.trunk, footage, distil_steps, device))
    run(supervised_stage(network, footage, steps, device))
    network.cpu().eval()
    calibration = _calibration(network, footage, np.random.default_rng(seed))
    export(network, SHARED_FEATURE_NETWORK, folder / WEIGHTS, {"observe": calibration})
    write_whole(folder / PROFILE, f"weights: {WEIGHTS}\n")
    return folder / PROFILE


@torch.no_grad()
def _calibration(
    network: SharedFeatureNetwork, footage: Footage, rng: np.random.Generator
) -> Calibration:
    patches, boxes = sample_batch(footage, CALIBRATION_PAIRS, CALIBRATION_SIDE, rng)
    features, _ = network.embed(torch.from_numpy(patches))
    templates = network.template(features, torch.from_numpy(boxes)).roll(CALIBRATION_PAIRS, 0)
    return list(zip(patches[:, None], templates.numpy()[:, None], strict=True))
