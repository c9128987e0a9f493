"""The `default` network's sizes, and the methods that a runtime runs."""

from typing import TYPE_CHECKING

import numpy as np

from adnet_ros.core.actions import FREE_ASPECT_ACTIONS, HISTORY_LENGTH
from adnet_ros.core.runtime import NetworkSpec

if TYPE_CHECKING:
    from torch import nn

MATCH_CHANNELS, APPEARANCE_CHANNELS, MAP_CHANNELS = 64, 48, 16
GRID = 6  # samples along each side of a box
HISTORY_SIZE = HISTORY_LENGTH * len(FREE_ASPECT_ACTIONS)
NO_TEMPLATE = np.zeros((1, MATCH_CHANNELS, GRID**2), np.float32)


def _build() -> "nn.Module":
    from adnet_ros.tracker.shared.network import SharedFeatureNetwork

    return SharedFeatureNetwork()


SHARED_FEATURE_NETWORK = NetworkSpec(
    name="shared_features",
    build=_build,
    examples={
        "observe": (np.zeros((1, 160, 160, 3), np.uint8), NO_TEMPLATE),
        "describe": (
            np.zeros((1, 20, 20, MATCH_CHANNELS), np.float32),
            np.ones((1, 4), np.float32),
        ),
        "act": (
            np.zeros((1, 20, 20, MAP_CHANNELS), np.float32),
            np.ones((1, 1, 4), np.float32),
            np.zeros((1, 1, HISTORY_SIZE), np.float32),
        ),
    },
)
