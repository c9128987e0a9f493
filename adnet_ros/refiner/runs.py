"""The correction protocol (section 2.4): several runs from near each box, which must all end."""

import numpy as np

from adnet_ros.core.boxes import MIN_SIDE, Array
from adnet_ros.refiner.environment import TERMINATE, Sight, Values, Walkers, best_actions
from adnet_ros.refiner.settings import RefinerSettings

KICK = 5  # pixels, out of a loop


def correct(
    sight: Sight, boxes: Array, values: Values, settings: RefinerSettings, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The mean of each box's runs, and whether they all terminated."""
    owners = np.repeat(np.arange(len(boxes)), settings.runs)
    walkers = Walkers(sight, owners, _starts(boxes, settings, rng).reshape(-1, 4))
    rows = np.arange(len(owners))
    for _ in range(settings.max_steps):
        actions = best_actions(values(owners[rows], walkers.states(rows)), settings.min_value)
        rows, actions = rows[actions != TERMINATE], actions[actions != TERMINATE]
        if not len(rows):
            break
        walkers.step(rows, actions)
        if len(stuck := walkers.looping(rows)):
            heading = rng.uniform(0, 2 * np.pi, len(stuck))
            walkers.displace(stuck, (KICK * np.c_[np.cos(heading), np.sin(heading)]).round())
    succeeded = np.bincount(owners[rows], minlength=len(boxes)) == 0
    return walkers.boxes.reshape(len(boxes), settings.runs, 4).mean(1), succeeded


def _starts(boxes: Array, settings: RefinerSettings, rng: np.random.Generator) -> Array:
    """Each edge's offsets sum to zero, so that runs which stay put give the box back."""
    steps = np.arange(settings.runs) - (settings.runs - 1) / 2
    offsets = (steps / max(steps[-1], 0.5) * settings.start_spread).round()
    edges = rng.permuted(np.broadcast_to(offsets[:, None], (len(boxes), len(steps), 4)), axis=1)
    edges[..., 2:] -= edges[..., :2]
    has_room = boxes[:, 2:].min(1) >= MIN_SIDE + 2 * settings.start_spread
    return boxes[:, None] + edges * has_room[:, None, None]
