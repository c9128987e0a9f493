"""What the training commands share."""

import logging
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    import torch
    from rich.progress import Progress

    from adnet_ros.training.loop import Stage

LOG_EVERY = 500
NO_BETTER = "The new weights are no better there. Keep the old ones, or label more footage."

Out = Annotated[Path, Option(help="The folder for checkpoints and weights.")]
HoldBack = Annotated[
    float, Option(min=0, max=0.9, help="The share of the footage to score on, not train on.")
]
Exclude = Annotated[
    list[str] | None, Option(help="Leave out recordings named like this, as in 'jhmdb-*'.")
]
Afresh = Annotated[bool, Option("--force", help="Start afresh instead of resuming.")]

log = logging.getLogger(__name__)


def prepare(
    out: Path, weights: str, inputs: Sequence[str | Path], device: str, threads: int
) -> "torch.device":
    import cv2
    import torch

    from adnet_ros.io.outputs import check_outputs
    from adnet_ros.training.folder import PROFILE
    from adnet_ros.training.loop import choose_device

    cv2.setNumThreads(threads)
    torch.set_num_threads(threads)
    written = [out / weights, out / PROFILE] if out.is_dir() else [out]
    check_outputs(written, inputs, force=out.is_dir())
    return choose_device(device)


def announce(profile: Path) -> None:
    from adnet_ros.training.folder import CURVES

    curves = profile.with_name(CURVES)
    log.info("The curves are in %s. Use the weights with --profile %s", curves, profile)


def follow(
    progress: "Progress", stage: "Stage", done: Iterator[tuple[int, dict[str, float]]]
) -> None:
    task = progress.add_task(stage.name.capitalize(), total=stage.steps)
    recent: deque[dict[str, float]] = deque(maxlen=LOG_EVERY)
    for step, losses in done:
        recent.append(losses)
        progress.update(task, completed=step)
        if step % LOG_EVERY == 0 or step == stage.steps:
            means = (f"{name} {fmean(each[name] for each in recent):.3f}" for name in losses)
            log.info("Step %d: %s", step, ", ".join(means))
    progress.update(task, completed=stage.steps)
