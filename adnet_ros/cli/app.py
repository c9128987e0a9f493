"""The commands, put together."""

import typer

from adnet_ros.cli import (
    bench,
    demo,
    evaluate,
    label,
    refine,
    select,
    track,
    train_refiner,
    train_tracker,
)
from adnet_ros.cli.terminal import show_logs

app = typer.Typer(
    help="Follow a target that is shown once, in a video, a bag or a live camera.",
    callback=show_logs,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)
for command in (
    demo.demo,
    track.track,
    select.select,
    refine.refine,
    label.label,
    evaluate.evaluate,
    bench.bench,
):
    app.command()(command)
train = typer.Typer(help="Train a network.", no_args_is_help=True)
train.command()(train_tracker.tracker)
train.command()(train_refiner.refiner)
app.add_typer(train, name="train")
