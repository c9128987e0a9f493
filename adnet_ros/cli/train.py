"""adnet train"""

import logging
from collections import deque
from collections.abc import Iterator, Sequence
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
    import torch
    from rich.progress import Progress

    from adnet_ros.evaluation.scores import Scores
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

app = typer.Typer(help="Train a network.", no_args_is_help=True)
log = logging.getLogger(__name__)


@app.command()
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
    chosen_device = _prepare(out, recipe.WEIGHTS, inputs, device, threads)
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
        folder = TrainingFolder(out, recipe.WEIGHTS, plan, force, partial(_follow, progress))
        trained = recipe.train_tracker(plan, footage, folder, chosen_device)
        scores = [
            recordings.score_held_back(Tracker(name, device, threads, seed), held)
            for name in (
                progress.track([profile, str(trained)], description="Scoring") if held else []
            )
        ]
    _announce(trained)
    if scores:
        _compare(*scores)
    elif hold_back:
        log.warning("Too few labels were held back to score the result. Label more frames.")


@app.command()
def refiner(
    data: Annotated[
        list[Path],
        Argument(help="MOTChallenge sequences, folders of them, or zips of photographs."),
    ],
    out: Out = Path("adnet-refiner-training"),
    profile: Annotated[str, Option(help="The refiner profile to start from.")] = "default",
    steps: Annotated[int, Option(min=0, help="Steps of the supervised warm start.")] = 400,
    q_steps: Annotated[int, Option(min=0, help="Steps of Q-learning.")] = 3000,
    new: Annotated[
        bool, Option("--new", help="Start from the trunk alone, not from the profile's weights.")
    ] = False,
    hold_back: HoldBack = 0.25,
    exclude: Exclude = None,
    device: options.Device = "auto",
    threads: options.Threads = 1,
    seed: options.Seed = 0,
    force: Afresh = False,
) -> None:
    """Fine-tune the refiner on labelled boxes. The same command resumes an interrupted run."""
    with needs_extra("train"):
        from adnet_ros.refiner import Refiner
        from adnet_ros.refiner.settings import lacks_shipped_weights, load_settings
        from adnet_ros.training import refiner_recipe as recipe
        from adnet_ros.training.folder import TrainingFolder
        from adnet_ros.training.refiner_samples import load_objects

    settings = load_settings(profile)
    new = new or lacks_shipped_weights(settings)
    chosen_device = _prepare(out, recipe.WEIGHTS, [profile, settings.weights], device, threads)
    with progress_bar() as progress:
        show = partial(progress.track, description="Loading")
        objects = load_objects(data, exclude or [], hold_back, show)
        plan = recipe.Plan(profile, objects.digest(), new, steps, q_steps, seed)
        folder = TrainingFolder(out, recipe.WEIGHTS, plan, force, partial(_follow, progress))
        trained = recipe.train_refiner(plan, objects, folder, chosen_device)
    _announce(trained)
    if objects.held_back:
        profiles = {"Unrefined": None} | ({} if new else {"Before": profile}) | {"After": trained}
        refiners = (name and Refiner(name, device, threads, seed) for name in profiles.values())
        overlaps = [recipe.mean_overlap(r or None, objects.held_back, settings) for r in refiners]
        print_table(
            ["Held-back footage", *profiles], [["Mean IoU", *map("{:.3f}".format, overlaps)]]
        )
        if overlaps[-1] <= max(overlaps[:-1]):
            log.warning(NO_BETTER)


def _prepare(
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


def _announce(profile: Path) -> None:
    from adnet_ros.training.folder import CURVES

    curves = profile.with_name(CURVES)
    log.info("The curves are in %s. Use the weights with --profile %s", curves, profile)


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
        log.warning(NO_BETTER)
