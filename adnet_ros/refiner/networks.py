"""The refiner's networks: features of a box, and a Q-network that reads them with the memory."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from adnet_ros.core.trunk import COARSE_CHANNELS, FINE_CHANNELS, Trunk, conv_norm, imagenet_input
from adnet_ros.core.window import STRIDE
from adnet_ros.refiner.environment import ACTIONS, MEMORY_SIZE
from adnet_ros.refiner.graphs import EDGE_FEATURES, POOL5_FEATURES
from adnet_ros.refiner.views import CROP_SIDE

CHANNELS, CELLS = 64, CROP_SIDE // STRIDE
VGG16_BLOCKS = ((64,) * 2, (128,) * 2, (256,) * 3, (512,) * 3, (512,) * 3)


class QNetwork(nn.Module):
    """Targets share the body. Each may have a last layer of its own."""

    def __init__(self, features: int, units: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Linear(features + MEMORY_SIZE, units), nn.ReLU(), nn.Linear(units, units), nn.ReLU()
        )
        # The memory's weights start at zero: its rare patterns would otherwise be noise.
        nn.init.zeros_(self.body.get_parameter("0.weight")[:, features:])
        self.last = nn.Linear(units, len(ACTIONS), bias=False)

    def forward(self, states: Tensor) -> Tensor:
        return self.last(self.body(states))


class RefinerNetwork(nn.Module):
    q: QNetwork

    def embed(self, patches: Tensor) -> tuple[Tensor]:
        raise NotImplementedError

    def hidden(self, states: Tensor) -> tuple[Tensor]:
        return (self.q.body(states),)


class EdgeNetwork(RefinerNetwork):
    def __init__(self) -> None:
        super().__init__()
        self.trunk, self.q = Trunk(), QNetwork(EDGE_FEATURES, 96)
        self.fine = conv_norm(FINE_CHANNELS, CHANNELS, size=1)
        self.coarse = conv_norm(COARSE_CHANNELS, CHANNELS, size=1)
        # The given box is always at one place in the crop, and is evidence too.
        self.place = nn.Parameter(0.5 * torch.randn(2, CHANNELS, CELLS))
        self.tower = nn.ModuleList(
            conv_norm(CHANNELS, CHANNELS, dilation=step) for step in (1, 2, 4, 2, 1)
        )
        self.gist = nn.Linear(CHANNELS, CHANNELS)
        self.out = nn.Conv2d(CHANNELS, 4 * STRIDE, 1)

    def edge_logits(self, crops: Tensor) -> Tensor:
        """For the left, top, right and bottom edge: the logit that it lies at each pixel."""
        fine, coarse = self.trunk(crops)
        hidden = self.fine(fine) + functional.interpolate(self.coarse(coarse), scale_factor=2)
        hidden = (hidden + (self.place[0, :, None] + self.place[1, :, :, None])).relu()
        for depth, layer in enumerate(self.tower):
            if depth == len(self.tower) // 2:  # a box's edges tend to be right or wrong together
                hidden = hidden + self.gist(hidden.mean((2, 3))).relu()[..., None, None]
            hidden = hidden + layer(hidden).relu()
        left, top, right, bottom = self.out(hidden).float().split(STRIDE, dim=1)
        edges = [left.logsumexp(2), top.logsumexp(3), right.logsumexp(2), bottom.logsumexp(3)]
        return torch.stack(edges, 1).transpose(2, 3).flatten(2)

    def embed(self, patches: Tensor) -> tuple[Tensor]:
        return (2 * self.edge_logits(patches).softmax(-1).cumsum(-1) - 1,)


class Pool5Network(RefinerNetwork):
    """VGG-16's convolutions, under the names that its checkpoints use."""

    def __init__(self) -> None:
        super().__init__()
        self.features, self.q, inputs = nn.Sequential(), QNetwork(POOL5_FEATURES, 2048), 3
        for block in VGG16_BLOCKS:
            for outputs in block:
                self.features.append(nn.Conv2d(inputs, outputs, 3, padding=1)).append(nn.ReLU())
                inputs = outputs
            self.features.append(nn.MaxPool2d(2))

    def embed(self, patches: Tensor) -> tuple[Tensor]:
        return (self.features(imagenet_input(patches)).flatten(1),)
