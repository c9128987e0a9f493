"""adnet train tracker"""

import logging
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from adnet_ros.cli import options
from adnet_ros.cli.terminal import print_table, progress_bar
from adnet_ros.cli.training import (
    NO_BETTER,
    Afresh,
    Exclude,
    HoldBack,
    Out,
    announce,
    follow,
    prepare,
)
from adnet_ros.core.errors import InputError, needs_extra

if TYPE_CHECKING:
    from adnet_ros.evaluation.scores import Scores

log = logging.getLogger(__name__)


def tracker(
    data: Annotated[Path, Argument(help="A labelled recording, or a folder of them.")],
    out: Out = Path("adnet-training"),
    profile: Annotated[str, Option(help="The profile to start from.")] = "default",
    steps: Annotated[int, Option(min=0, help="Steps of supervised training.")] = 400,
    rl_steps: Annotated[int, Option(min=0, help="Steps of reinforcement learning.")] = 100,
    distil_steps: Annotated[
        int | None,
        Option(min=1, help="Start from ImageNet instead, and teach a new trunk for so many steps."),
    ] = None,
    hold_back: HoldBack = 0.25,
    exclude: Exclude = None,
    label_every: Annotated[int, Option(min=1, help="Use only one label in this many.")] = 1,
    truth: options.Truth = None,
    target: options.Target = None,
    topic: options.Topic = None,
    device: options.Device = "auto",
    threads: options.Threads = 1,
    seed: options.Seed = 0,
    force: Afresh = False,
) -> None:
    """Fine-tune the tracker on labelled footage. The same command resumes an interrupted run."""
    with needs_extra("train"):
        from adnet_ros.evaluation.sequences import Selection
        from adnet_ros.tracker import Tracker
        from adnet_ros.tracker.settings import load_settings
        from adnet_ros.training import recipe, recordings
        from adnet_ros.training.folder import TrainingFolder

    inputs: list[str | Path] = [profile, load_settings(profile).weights]
    chosen_device = prepare(out, recipe.WEIGHTS, inputs, device, threads)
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
        folder = TrainingFolder(out, recipe.WEIGHTS, plan, force, partial(follow, progress))
        trained = recipe.train_tracker(plan, footage, folder, chosen_device)
        scores = [
            recordings.score_held_back(Tracker(name, device, threads, seed), held)
            for name in (
                progress.track([profile, str(trained)], description="Scoring") if held else []
            )
        ]
    announce(trained)
    if scores:
        _compare(*scores)
    elif hold_back:
        log.warning("Too few labels were held back to score the result. Label more frames.")


def _compare(before: "Scores", after: "Scores") -> None:
    from adnet_ros.evaluation.columns import COLUMNS

    shown = ("auc", "precision", "f_score", "wrong_target_frames", "labelled_frames")
    rows = ([c.title, c.text(before), c.text(after)] for c in COLUMNS if c.field in shown)
    print_table(["Held-back footage", "Before", "After"], rows)
    if (after.auc or 0) <= (before.auc or 0):
        log.warning(NO_BETTER)
