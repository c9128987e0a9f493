"""The action walk: move a box until the policy stops or turns back."""

import numpy as np

from adnet_ros.core.actions import HISTORY_LENGTH, ActionTable, move
from adnet_ros.core.boxes import Array
from adnet_ros.tracker.protocol import Observation


def walk(observation: Observation, actions: ActionTable, max_steps: int) -> tuple[Array, list[int]]:
    """The final box, and the moves that led to it."""
    box = observation.start
    history = np.zeros((HISTORY_LENGTH, len(actions)), np.float32)  # one-hot, newest first
    taken: list[int] = []
    for _ in range(max_steps):
        action = int(observation.action_logits(box, history.ravel()).argmax())
        if action == actions.stop or (taken and action == actions.opposite(taken[-1])):
            break
        box = move(box, actions.deltas[action])
        taken.append(action)
        history[1:], history[0] = history[:-1], 0
        history[0, action] = 1
    return box, taken
