"""The patch network's sizes, and the method that a runtime runs."""

from typing import TYPE_CHECKING

import numpy as np

from adnet_ros.core.runtime import NetworkSpec

if TYPE_CHECKING:
    from torch import nn

PATCH_SIDE = 112


def _build() -> "nn.Module":
    from adnet_ros.tracker.patch.network import PatchNetwork

    return PatchNetwork()


PATCH_NETWORK = NetworkSpec(
    name="patch",
    build=_build,
    examples={"embed": (np.zeros((2, PATCH_SIDE, PATCH_SIDE, 3), np.uint8),)},
    varies="batch",
)
