"""adnet train refiner"""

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
from adnet_ros.core.errors import needs_extra

if TYPE_CHECKING:
    pass

log = logging.getLogger(__name__)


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
    chosen_device = prepare(out, recipe.WEIGHTS, [profile, settings.weights], device, threads)
    with progress_bar() as progress:
        show = partial(progress.track, description="Loading")
        objects = load_objects(data, exclude or [], hold_back, show)
        plan = recipe.Plan(profile, objects.digest(), new, steps, q_steps, seed)
        folder = TrainingFolder(out, recipe.WEIGHTS, plan, force, partial(follow, progress))
        trained = recipe.train_refiner(plan, objects, folder, chosen_device)
    announce(trained)
    if objects.held_back:
        profiles = ({} if new else {"Before": profile}) | {"After": str(trained)}
        refiners = [None, *(Refiner(name, device, threads, seed) for name in profiles.values())]
        overlaps = [recipe.mean_overlap(each, objects.held_back, settings) for each in refiners]
        print_table(
            ["Held-back footage", "Unrefined", *profiles],
            [["Mean IoU", *map("{:.3f}".format, overlaps)]],
        )
        if overlaps[-1] <= max(overlaps[:-1]):
            log.warning(NO_BETTER)
