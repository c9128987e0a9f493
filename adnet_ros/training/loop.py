"""The optimisation loop of every stage: schedule, checkpoints and resume."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError
from adnet_ros.training.optimiser import Optimiser

CHECKPOINT_SECONDS = 60
WARM_UP_STEPS = 60
DECAY_SHARE = 0.6


@dataclass(frozen=True)
class Stage:
    name: str
    steps: int
    model: nn.Module
    rate_of: Callable[[str], float]  # a parameter's peak learning rate by name; 0 freezes it
    losses: Callable[[np.random.Generator], dict[str, Tensor]]
    only_adam: bool = False


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"Cannot train on device {name}: {error}") from None


def run_stage(stage: Stage, checkpoint: Path, seed: int) -> Iterator[tuple[int, dict[str, float]]]:
    """Train from the checkpoint, if there is one. Yields the steps done and the last losses."""
    optimiser = Optimiser(stage.model, stage.rate_of, stage.only_adam)
    done, curves = 0, defaultdict[str, list[float]](list)
    if checkpoint.exists():
        tensors = load_file(checkpoint)
        stage.model.load_state_dict(_under("model.", tensors))
        optimiser.restore(_under("optimiser.", tensors))
        curves.update({name: curve.tolist() for name, curve in _under("curve.", tensors).items()})
        done = int(tensors["step"])
    saved_at = time.monotonic()
    for step in range(done, stage.steps):
        # Each step has its own random stream, so a resumed run repeats an unbroken one.
        torch.manual_seed(seed * 10**9 + step)
        losses = stage.losses(np.random.default_rng([seed, step]))
        warm_up = min(WARM_UP_STEPS, stage.steps / 5)
        share = min((step + 1) / warm_up, 1, (1 - step / stage.steps) / DECAY_SHARE)
        optimiser.step(torch.stack(list(losses.values())).sum(), share)
        for name, loss in losses.items():
            curves[name].append(loss.item())
        if step + 1 == stage.steps or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
            parts = {
                "model.": stage.model.state_dict(),
                "optimiser.": optimiser.state(),
                "curve.": {name: torch.tensor(curve) for name, curve in curves.items()},
                "": {"step": torch.tensor(step + 1)},
            }
            _save(checkpoint, parts)
            saved_at = time.monotonic()
        yield step + 1, {name: curves[name][-1] for name in losses}


def read_curves(checkpoint: Path) -> dict[str, Array]:
    return {name: curve.numpy() for name, curve in _under("curve.", load_file(checkpoint)).items()}


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}


def _save(path: Path, parts: dict[str, dict[str, Tensor]]) -> None:
    partial = path.with_suffix(".partial")
    flat = {prefix + k: v.contiguous() for prefix, part in parts.items() for k, v in part.items()}
    save_file(flat, partial)
    partial.replace(path)
