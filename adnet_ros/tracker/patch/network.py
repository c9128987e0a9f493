"""The paper's network (section 3.3), with our trunk in place of VGG-M's conv1 to conv3."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from adnet_ros.core.actions import HISTORY_LENGTH, PAPER_ACTIONS
from adnet_ros.core.trunk import COARSE_CHANNELS, FINE_CHANNELS, Trunk

POOLED = 3
FEATURES, HIDDEN = (FINE_CHANNELS + COARSE_CHANNELS) * POOLED**2, 512
DROPOUT = 0.5


class Head(nn.Module):
    """fc4 to fc7. Each target fine-tunes a copy of its own."""

    def __init__(self) -> None:
        super().__init__()
        actions = len(PAPER_ACTIONS)
        self.fc4, self.fc5 = nn.Linear(FEATURES, HIDDEN), nn.Linear(HIDDEN, HIDDEN)
        self.fc6, self.fc7 = nn.Linear(HIDDEN, actions), nn.Linear(HIDDEN, 2)
        # The columns of fc6 that read the action history.
        self.history = nn.Linear(HISTORY_LENGTH * actions, actions, bias=False)
        nn.init.zeros_(self.history.weight)

    def hidden(self, features: Tensor) -> Tensor:
        for layer in (self.fc4, self.fc5):
            features = functional.dropout(layer(features).relu(), DROPOUT, self.training)
        return features

    def act(self, features: Tensor, history: Tensor) -> tuple[Tensor, Tensor]:
        """Each action's logit, and the probability that the patch is the target."""
        hidden = self.hidden(features)
        return self.fc6(hidden) + self.history(history), self.fc7(hidden).softmax(-1)[..., 1]


class PatchNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.trunk, self.head = Trunk(), Head()
        # A fixed learning rate suits only features of a known scale.
        self.norm = nn.BatchNorm1d(FEATURES, affine=False, momentum=None)

    def pooled(self, patches: Tensor) -> Tensor:
        fine, coarse = self.trunk(patches)
        cells = [functional.avg_pool2d(fine, 6, 4), functional.avg_pool2d(coarse, 3, 2)]
        return torch.cat(cells, 1).flatten(1)

    def embed(self, patches: Tensor) -> tuple[Tensor]:
        return (self.norm(self.pooled(patches)),)

    def act(self, features: Tensor, history: Tensor) -> tuple[Tensor, Tensor]:
        return self.head.act(features, history)
