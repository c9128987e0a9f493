"""The optimisation loop of every stage: schedule, checkpoints and resume."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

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


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it: emulated, it is slower than float32."""
    native = (
        torch.cuda.is_bf16_supported(including_emulation=False)
        if device.type == "cuda"
        else torch.cpu._is_avx512_bf16_supported()
    )
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def run_stage(stage: Stage, checkpoint: Path, seed: int) -> Iterator[tuple[int, dict[str, float]]]:
    """Train from the checkpoint, if there is one. Yields the steps done and the last losses."""
    optimiser = Optimiser(stage.model, stage.rate_of)
    done = _restore(checkpoint, stage.model, optimiser) if checkpoint.exists() else 0
    saved_at = time.monotonic()
    for step in range(done, stage.steps):
        # Each step has its own random stream, so a resumed run repeats an unbroken one.
        losses = stage.losses(np.random.default_rng([seed, step]))
        share = min((step + 1) / WARM_UP_STEPS, 1, (1 - step / stage.steps) / DECAY_SHARE)
        optimiser.step(torch.stack(list(losses.values())).sum(), share)
        if step + 1 == stage.steps or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
            _save(checkpoint, stage.model, optimiser, step + 1)
            saved_at = time.monotonic()
        yield step + 1, {name: loss.item() for name, loss in losses.items()}


def _save(path: Path, model: nn.Module, optimiser: Optimiser, step: int) -> None:
    tensors = {f"model.{name}": value for name, value in model.state_dict().items()}
    tensors |= {f"optimiser.{name}": value for name, value in optimiser.state().items()}
    tensors["step"] = torch.tensor(step)
    partial = path.with_suffix(".partial")
    save_file({name: value.contiguous() for name, value in tensors.items()}, partial)
    partial.replace(path)


def _restore(path: Path, model: nn.Module, optimiser: Optimiser) -> int:
    tensors = load_file(path)

    def under(prefix: str) -> dict[str, Tensor]:
        return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}

    model.load_state_dict(under("model."))
    optimiser.restore(under("optimiser."))
    return int(tensors["step"])
