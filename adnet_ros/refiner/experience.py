"""Q-learning's raw material (sections 2.2 and 2.3), for training and for online fine-tuning."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from adnet_ros.core.boxes import Array
from adnet_ros.refiner.environment import (
    ACTIONS,
    TERMINATE,
    Values,
    Walkers,
    best_actions,
    rewards,
)
from adnet_ros.refiner.settings import RefinerSettings

LAST_EPSILON = 0.1


class Transitions(NamedTuple):
    owners: Array
    states: Array
    actions: Array
    rewards: Array
    next_states: Array
    greedy_rewards: Array  # what the best-valued action would have earned

    def targets(self, choosing: Values, judging: Values, discount: float) -> Array:
        """Double Q-learning: one network picks the next action, and an older one values it."""
        chosen = choosing(self.owners, self.next_states).argmax(1)
        future = judging(self.owners, self.next_states)[np.arange(len(chosen)), chosen]
        return self.rewards + discount * future * (self.actions != TERMINATE)


def explore(
    walkers: Walkers,
    truths: Array,
    values: Values,
    epsilon: float,
    settings: RefinerSettings,
    rng: np.random.Generator,
) -> Iterator[Transitions]:
    """An epsilon-greedy episode for each walker. Each yield is one step of those still going."""
    rows = np.arange(len(truths))
    states = walkers.states(rows)
    for _ in range(settings.max_steps):
        owners, before = walkers.owners[rows], walkers.boxes[rows]
        greedy = best_actions(values(owners, states), settings.min_value)
        greedy_rewards = rewards(before, walkers.after(rows, greedy), greedy, truths[rows])
        is_random = rng.random(len(rows)) < epsilon
        actions = np.where(is_random, rng.integers(len(ACTIONS), size=len(rows)), greedy)
        walkers.step(rows, actions)
        earned = rewards(before, walkers.boxes[rows], actions, truths[rows])
        next_states = walkers.states(rows)
        yield Transitions(owners, states, actions, earned, next_states, greedy_rewards)
        rows, states = rows[actions != TERMINATE], next_states[actions != TERMINATE]
        if not len(rows):
            return
