"""adnet train"""

import logging
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from adnet_ros.cli import options
from adnet_ros.cli.terminal import progress_bar
from adnet_ros.core.errors import needs_extra

LOG_EVERY = 500

app = typer.Typer(help="Train a network.", no_args_is_help=True)
log = logging.getLogger(__name__)


@app.command()
def tracker(
    data: Annotated[
        Path, Argument(help="A folder of labelled recordings and zips of photographs.")
    ],
    out: Annotated[Path, Option(help="The folder for checkpoints and weights.")] = Path(
        "adnet-training"
    ),
    exclude: Annotated[
        list[str] | None, Option(help="Leave out recordings named like this, as in 'jhmdb-*'.")
    ] = None,
    distil_steps: Annotated[int, Option(min=1, help="Steps that teach the trunk.")] = 6000,
    steps: Annotated[int, Option(min=1, help="Steps of supervised training.")] = 12000,
    device: options.Device = "auto",
    threads: options.Threads = 1,
    seed: options.Seed = 0,
    force: Annotated[bool, Option("--force", help="Start afresh instead of resuming.")] = False,
) -> None:
    """Train the tracker. The same command resumes a run that was interrupted."""
    with needs_extra("train"):
        import cv2
        import numpy as np
        import torch

        from adnet_ros.training import recipe
        from adnet_ros.training.footage import load_footage
        from adnet_ros.training.loop import Stage

    cv2.setNumThreads(threads)
    torch.set_num_threads(threads)
    chosen_device = recipe.choose_device(device)
    with progress_bar() as progress:

        def follow(stage: Stage, done: Iterator[tuple[int, dict[str, float]]]) -> None:
            task = progress.add_task(stage.name.capitalize(), total=stage.steps)
            recent: deque[list[float]] = deque(maxlen=LOG_EVERY)
            for step, losses in done:
                recent.append(list(losses.values()))
                progress.update(task, completed=step)
                if step % LOG_EVERY == 0 or step == stage.steps:
                    means = zip(losses, np.mean(recent, axis=0), strict=True)
                    log.info("Step %d: %s", step, ", ".join(f"{n} {mean:.3f}" for n, mean in means))
            progress.update(task, completed=stage.steps)

        footage = load_footage(
            data, exclude or [], lambda s: progress.track(s, description="Loading")
        )
        plan = {
            "data": data.resolve().name,
            "exclude": exclude,
            "distil_steps": distil_steps,
            "steps": steps,
            "seed": seed,
        }
        recipe.claim_folder(out, plan, force)
        profile = recipe.train_tracker(
            footage, out, distil_steps, steps, chosen_device, seed, follow
        )
    log.info("Done. Use the weights with --profile %s", profile)
