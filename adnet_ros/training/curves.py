"""A picture of how training went."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from adnet_ros.core.boxes import Array

POINTS = 25


def plot_curves(stages: dict[str, dict[str, Array]], path: Path) -> None:
    """A panel for each stage. Each point is the mean over a stretch of steps."""
    figure = Figure(figsize=(5 * len(stages), 3.6), layout="constrained")
    panels = figure.subplots(1, len(stages), squeeze=False)[0]
    for axes, (stage, curves) in zip(panels, stages.items(), strict=True):
        # A policy-gradient loss says nothing of progress; its reward does.
        shown = {"reward": curves["reward"]} if "reward" in curves else curves
        for name, values in shown.items():
            stretches = np.array_split(np.arange(len(values)), min(POINTS, len(values)))
            axes.plot(
                [at[-1] + 1 for at in stretches],
                [values[at].mean() for at in stretches],
                label=name,
            )
        axes.set(title=stage.capitalize(), xlabel="Step")
        axes.grid(alpha=0.3)
        if shown:
            axes.legend()
    figure.savefig(path)
