"""The supervised stage, for either network."""

import torch
from torch import nn

from adnet_ros.tracker.patch.network import PatchNetwork
from adnet_ros.tracker.shared.network import SharedFeatureNetwork
from adnet_ros.training.footage import Footage
from adnet_ros.training.loop import Stage
from adnet_ros.training.patch_losses import PatchLosses
from adnet_ros.training.shared_losses import SharedFeatureLosses

FINE_TUNING_SHARE = 0.1  # of the learning rate that new heads get


def supervised_stage(
    network: nn.Module, footage: Footage, steps: int, device: torch.device, is_new: bool
) -> Stage:
    losses: PatchLosses | SharedFeatureLosses
    if isinstance(network, PatchNetwork):
        losses = PatchLosses(network, footage, steps, is_new)
    else:
        assert isinstance(network, SharedFeatureNetwork)
        losses = SharedFeatureLosses(network, footage, is_new)
    share = 1 if is_new else FINE_TUNING_SHARE
    return Stage(
        "supervised", steps, losses.to(device), lambda name: share * losses.rate_of(name), losses
    )
