"""The `edges` network's warm start: its features learn where an object's four edges lie."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from adnet_ros.core.boxes import edges_of
from adnet_ros.core.torch_runtime import mixed_precision
from adnet_ros.refiner.networks import EdgeNetwork
from adnet_ros.refiner.views import CROP_SIDE
from adnet_ros.training.loop import Stage
from adnet_ros.training.refiner_samples import Objects

BATCH = 32
LABEL_SIGMA = 1.0  # crop pixels
DISTANCE_WEIGHT = 0.1
FINE_TUNING_SHARE = 0.4  # of the learning rate that new layers get


def edge_stage(network: EdgeNetwork, objects: Objects, steps: int, is_new: bool) -> Stage:
    device = network.place.device
    pixels = torch.arange(CROP_SIDE, device=device)

    def losses(rng: np.random.Generator) -> dict[str, Tensor]:
        crops, truths = objects.crops(BATCH, rng)
        edges = torch.tensor(edges_of(truths).clip(0, CROP_SIDE - 1), device=device).float()
        labels = (-0.5 * ((pixels - edges[..., None]) / LABEL_SIGMA) ** 2).softmax(-1)
        network.train().trunk.eval()
        with mixed_precision(device):
            logits = network.edge_logits(torch.from_numpy(crops).to(device))
        # Cross-entropy alone does not care how far off a guess is.
        distance = (logits.softmax(-1) - labels).cumsum(-1).square().sum(-1).mean()
        return {
            "edges": functional.cross_entropy(logits.flatten(0, 1), labels.flatten(0, 1)),
            "distance": DISTANCE_WEIGHT * distance,
        }

    def rate_of(name: str) -> float:
        if name.startswith(("q.", "trunk.stem", "trunk.layer1")):
            return 0.0
        rate = 6e-4 if name.startswith("trunk") else 1e-2 if name == "place" else 2e-3
        return rate * (1 if is_new else FINE_TUNING_SHARE)

    return Stage("supervised", steps, network, rate_of, losses)
