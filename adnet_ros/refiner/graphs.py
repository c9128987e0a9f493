"""The refiner's networks as a runtime knows them."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from adnet_ros.core.runtime import NetworkSpec
from adnet_ros.refiner.environment import MEMORY_SIZE
from adnet_ros.refiner.views import CROP_SIDE, EDGE_TAPS, POOL5_SIDE

if TYPE_CHECKING:
    from torch import nn

EDGE_FEATURES, POOL5_FEATURES = 4 * len(EDGE_TAPS), 512 * 7 * 7
LAST_LAYER = "q.last.weight"


def _build(name: str) -> "nn.Module":
    from adnet_ros.refiner import networks

    return networks.EdgeNetwork() if name == "edges" else networks.Pool5Network()


SPECS = {
    name: NetworkSpec(
        name=name,
        build=partial(_build, name),
        examples={
            "embed": (np.zeros((2, side, side, 3), np.uint8),),
            "hidden": (np.zeros((2, features + MEMORY_SIZE), np.float32),),
        },
        varies="batch",
    )
    for name, side, features in (
        ("edges", CROP_SIDE, EDGE_FEATURES),
        ("pool5", POOL5_SIDE, POOL5_FEATURES),
    )
}
