"""Training a refiner from start to finish."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file

from adnet_ros.core.boxes import iou
from adnet_ros.core.torch_runtime import load_network
from adnet_ros.core.weights import check_weights
from adnet_ros.refiner import Refiner
from adnet_ros.refiner.graphs import SPECS
from adnet_ros.refiner.networks import EdgeNetwork
from adnet_ros.refiner.settings import RefinerSettings, load_settings
from adnet_ros.refiner.views import POOL5_SIDE
from adnet_ros.tracker.settings import SharedFeatureSettings
from adnet_ros.training.edge_losses import edge_stage
from adnet_ros.training.export import export
from adnet_ros.training.folder import TrainingFolder
from adnet_ros.training.hub import imagenet_weights
from adnet_ros.training.q_learning import QLearning, episodes_on
from adnet_ros.training.refiner_samples import Guessed, Objects
from adnet_ros.training.views import sample_batch

WEIGHTS = "refiner.safetensors"
VGG16 = "timm/vgg16.tv_in1k"
CALIBRATION_CROPS = 64
MAX_SCORED = {"edges": 2000, "pool5": 10}  # held-back boxes


@dataclass(frozen=True)
class Plan:
    """All that decides the weights."""

    profile: str
    data: str  # a digest of the objects
    is_new: bool  # False starts from the profile's weights
    steps: int
    q_steps: int
    seed: int


def train_refiner(
    plan: Plan, objects: Objects, folder: TrainingFolder, device: torch.device
) -> Path:
    """Returns the profile that names the new weights."""
    settings, rng = load_settings(plan.profile), np.random.default_rng(plan.seed)
    spec = SPECS[settings.network]
    torch.manual_seed(plan.seed)
    if plan.is_new:
        network: Any = spec.build()
        if isinstance(network, EdgeNetwork):
            tracker = load_file(SharedFeatureSettings().weights)
            start = {name: value for name, value in tracker.items() if name.startswith("trunk.")}
        else:
            start = imagenet_weights(VGG16)
        network.load_state_dict(start, strict=False)
    else:
        check_weights(settings.weights, spec.name)
        network = load_network(spec, settings.weights)
    network.to(device, memory_format=torch.channels_last)
    if isinstance(network, EdgeNetwork):
        folder.run(edge_stage(network, objects, plan.steps, plan.is_new))
        patches = objects.crops(CALIBRATION_CROPS, rng)[0]
    else:
        patches = sample_batch(objects.scenery, 4, POOL5_SIDE, rng)[0]
    episodes = episodes_on(objects, network, settings, plan.q_steps)
    folder.run(QLearning(network.q, episodes, settings, plan.q_steps).stage())
    export(network, spec, folder.weights, {"embed": [(patch,) for patch in patches[:, None]]})
    return folder.write_profile(settings)


def mean_overlap(
    refiner: Refiner | None, held_back: list[Guessed], settings: RefinerSettings
) -> float:
    """Of real and drawn wrong boxes with the truth, once refined. The boxes never vary."""
    rng, overlaps = np.random.default_rng(0), []
    for sighting in held_back[:: -(-len(held_back) // MAX_SCORED[settings.network])]:
        boxes = sighting.wrong_box(rng)[None]
        overlaps += [iou(refiner.refine(sighting.image, boxes) if refiner else boxes, sighting.box)]
    return float(np.mean(overlaps))
