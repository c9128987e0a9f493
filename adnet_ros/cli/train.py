"""adnet train"""

import logging
from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from adnet_ros.cli import options
from adnet_ros.cli.terminal import print_table, progress_bar
from adnet_ros.core.errors import InputError, needs_extra

if TYPE_CHECKING:
    from rich.progress import Progress

    from adnet_ros.evaluation.scores import Scores
    from adnet_ros.training.loop import Stage

LOG_EVERY = 500

app = typer.Typer(help="Train a network.", no_args_is_help=True)
log = logging.getLogger(__name__)


@app.command()
def tracker(
    data: Annotated[Path, Argument(help="A labelled recording, or a folder of them.")],
    out: Annotated[Path, Option(help="The folder for checkpoints and weights.")] = Path(
        "adnet-training"
    ),
    profile: Annotated[str, Option(help="The profile to start from.")] = "default",
    steps: Annotated[int, Option(min=0, help="Steps of supervised training.")] = 400,
    rl_steps: Annotated[int, Option(min=0, help="Steps of reinforcement learning.")] = 100,
    distil_steps: Annotated[
        int | None,
        Option(min=1, help="Start from ImageNet instead, and teach a new trunk for so many steps."),
    ] = None,
    hold_back: Annotated[
        float, Option(min=0, max=0.9, help="The share of the footage to score on, not train on.")
    ] = 0.25,
    exclude: Annotated[
        list[str] | None, Option(help="Leave out recordings named like this, as in 'jhmdb-*'.")
    ] = None,
    label_every: Annotated[int, Option(min=1, help="Use only one label in this many.")] = 1,
    truth: options.Truth = None,
    target: options.Target = None,
    topic: options.Topic = None,
    device: options.Device = "auto",
    threads: options.Threads = 1,
    seed: options.Seed = 0,
    force: Annotated[bool, Option("--force", help="Start afresh instead of resuming.")] = False,
) -> None:
    """Fine-tune the tracker on labelled footage. The same command resumes an interrupted run."""
    with needs_extra("train"):
        import cv2
        import torch

        from adnet_ros.evaluation.sequences import Selection
        from adnet_ros.io.outputs import check_outputs
        from adnet_ros.tracker import Tracker
        from adnet_ros.tracker.settings import load_settings
        from adnet_ros.training import recipe, recordings

    cv2.setNumThreads(threads)
    torch.set_num_threads(threads)
    chosen_device = recipe.choose_device(device)
    written = [out / recipe.WEIGHTS, out / recipe.PROFILE] if out.is_dir() else [out]
    check_outputs(written, [profile, load_settings(profile).weights], force=out.is_dir())
    with progress_bar() as progress:
        selection, show = (
            Selection(topic, truth=truth, target=target),
            partial(progress.track, description="Loading"),
        )
        footage, held = recordings.load_footage(
            data, selection, exclude or [], hold_back, label_every, show
        )
        if rl_steps and not footage.episodes:
            raise InputError(
                f"Reinforcement learning needs two labels {recordings.EPISODE_FRAMES} to "
                f"{recordings.MAX_EPISODE_FRAMES} frames apart. Label more, or give --rl-steps 0."
            )
        plan = recipe.Plan(profile, footage.digest(), distil_steps, steps, rl_steps, seed)
        recipe.claim_folder(out, plan, force)
        trained = recipe.train_tracker(
            plan, footage, out, chosen_device, partial(_follow, progress)
        )
        scores = [
            recordings.score_held_back(Tracker(name, device, threads, seed), held)
            for name in (
                progress.track([profile, str(trained)], description="Scoring") if held else []
            )
        ]
    log.info(
        "The curves are in %s. Use the weights with --profile %s", out / recipe.CURVES, trained
    )
    if scores:
        _compare(*scores)
    elif hold_back:
        log.warning("Too few labels were held back to score the result. Label more frames.")


def _follow(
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


def _compare(before: "Scores", after: "Scores") -> None:
    from adnet_ros.evaluation.columns import COLUMNS

    shown = ("auc", "precision", "f_score", "wrong_target_frames", "labelled_frames")
    rows = ([c.title, c.text(before), c.text(after)] for c in COLUMNS if c.field in shown)
    print_table(["Held-back footage", "Before", "After"], rows)
    if (after.auc or 0) <= (before.auc or 0):
        log.warning(
            "The new weights are no better there. Keep the old ones, or label more footage."
        )
