"""The action walk: move a box until the policy stops or comes back to where it has been."""

from dataclasses import dataclass

import numpy as np

from adnet_ros.core.actions import HISTORY_LENGTH, STEP, ActionTable
from adnet_ros.core.boxes import Array, Box
from adnet_ros.tracker.protocol import Observation


@dataclass(frozen=True)
class Walk:
    boxes: list[Array]  # the start, then the box after each move
    moves: list[int]
    history: Array  # the last actions, one-hot and newest first; the next frame starts from it


def empty_history(actions: ActionTable) -> Array:
    return np.zeros(HISTORY_LENGTH * len(actions), np.float32)


def walk(observation: Observation, actions: ActionTable, history: Array, max_steps: int) -> Walk:
    boxes = [observation.start]
    moves: list[int] = []
    for _ in range(max_steps):
        action = int(observation.action_logits(boxes[-1], history).argmax())
        history = np.concatenate([actions.one_hot[action], history[: -len(actions)]])
        if action == actions.stop:
            break
        box = actions.apply(boxes[-1], action)
        if moves and _is_revisit(box, boxes[:-1]):
            break
        boxes.append(box)
        moves.append(action)
    return Walk(boxes, moves, history)


def _is_revisit(box: Array, earlier: list[Array]) -> bool:
    """Not quite equal: growing by a share and then shrinking by it leaves a little less."""
    here = Box.of(box)
    units = (here.w, here.h, here.w, here.h)
    return any(
        all(
            abs(a - b) < 0.6 * STEP * unit
            for a, b, unit in zip(here, Box.of(each), units, strict=True)
        )
        for each in earlier
    )
