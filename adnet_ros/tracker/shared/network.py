"""The `default` network: the trunk runs once a frame, and every step samples its feature map."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from adnet_ros.core.actions import FREE_ASPECT_ACTIONS
from adnet_ros.core.boxes import centre
from adnet_ros.core.trunk import COARSE_CHANNELS, FINE_CHANNELS, Trunk, conv_norm
from adnet_ros.core.window import STRIDE, TARGET_SIDE
from adnet_ros.tracker.shared.graphs import (
    APPEARANCE_CHANNELS,
    GRID,
    HISTORY_SIZE,
    MAP_CHANNELS,
    MATCH_CHANNELS,
)

TOWER_CHANNELS = 64
TEMPLATE_CONTEXT, POLICY_CONTEXT = 1.5, 1.3


def unit_length(vectors: Tensor) -> Tensor:
    return vectors / (vectors.norm(dim=-1, keepdim=True) + 1e-3)


class SharedFeatureNetwork(nn.Module):
    """Maps are (batch, rows, columns, channels), and boxes are in patch pixels."""

    grid: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.trunk = Trunk()
        embedded, actions = MATCH_CHANNELS + APPEARANCE_CHANNELS, len(FREE_ASPECT_ACTIONS)
        self.fine = conv_norm(FINE_CHANNELS, embedded, size=1)
        self.coarse = conv_norm(COARSE_CHANNELS, embedded, size=1)
        self.mix = conv_norm(MATCH_CHANNELS + GRID**2, TOWER_CHANNELS, size=1)
        self.tower = nn.ModuleList(
            conv_norm(TOWER_CHANNELS, TOWER_CHANNELS, dilation=step) for step in (1, 2, 3, 1)
        )
        self.out = nn.Conv2d(TOWER_CHANNELS, 1 + MAP_CHANNELS, 1)
        self.actor = nn.Sequential(
            nn.Linear(MAP_CHANNELS * GRID**2 + 2, 192), nn.ReLU(), nn.Linear(192, 128), nn.ReLU()
        )
        self.gains = nn.Linear(128, actions)
        self.overlap = nn.Linear(128, 1)
        self.history = nn.Linear(HISTORY_SIZE, actions, bias=False)
        nn.init.zeros_(self.history.weight)
        steps = (torch.arange(GRID) + 0.5) / GRID - 0.5
        self.register_buffer("grid", torch.cartesian_prod(steps, steps).flip(1), persistent=False)

    def embed(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        """Features to match against the template, and features for the online filter."""
        fine, coarse = self.trunk(patches)
        both = self.fine(fine) + functional.interpolate(
            self.coarse(coarse), scale_factor=2, mode="bilinear"
        )
        features, appearance = both.permute(0, 2, 3, 1).split(
            [MATCH_CHANNELS, APPEARANCE_CHANNELS], dim=-1
        )
        return features, unit_length(appearance)

    def template(self, features: Tensor, boxes: Tensor) -> Tensor:
        """One box in each map, as (batch, channels, grid points)."""
        samples = self._sample(features, boxes[:, None], TEMPLATE_CONTEXT)[:, 0]
        return unit_length(samples).transpose(1, 2)

    def match(self, features: Tensor, template: Tensor) -> tuple[Tensor, Tensor]:
        """The logit that the target is centred on each cell, and the maps that the policy reads."""
        similarity = unit_length(features).flatten(1, 2) @ (6 * template)
        similarity = similarity.unflatten(1, features.shape[1:3])
        hidden = self.mix(torch.cat([features, similarity], -1).permute(0, 3, 1, 2)).relu()
        for layer in self.tower:
            hidden = hidden + layer(hidden).relu()
        out = self.out(hidden).permute(0, 2, 3, 1)
        return out[..., 0] - 3, out[..., 1:]  # the offset: nearly every cell is background

    def act(self, maps: Tensor, boxes: Tensor, history: Tensor) -> tuple[Tensor, Tensor]:
        """For (batch, boxes, 4): each action's logit, and the expected IoU with the target."""
        samples = self._sample(maps, boxes, POLICY_CONTEXT).flatten(2)
        size = 3 * (boxes[..., 2:] / TARGET_SIDE).log()
        hidden = self.actor(torch.cat([samples, size], -1))
        return self.gains(hidden) + self.history(history), self.overlap(hidden)[..., 0].sigmoid()

    def observe(self, patches: Tensor, template: Tensor) -> tuple[Tensor, ...]:
        """All the dense work of one frame: confidence, policy maps, appearance and features."""
        features, appearance = self.embed(patches)
        logits, maps = self.match(features, template)
        return logits.sigmoid(), maps, appearance, features

    def describe(self, features: Tensor, boxes: Tensor) -> tuple[Tensor]:
        return (self.template(features, boxes),)

    def _sample(self, maps: Tensor, boxes: Tensor, context: float) -> Tensor:
        points = centre(boxes)[..., None, :] + self.grid * context * boxes[..., None, 2:]
        grid = points / maps.shape[1] * (2 / STRIDE) - 1
        planes = maps.permute(0, 3, 1, 2).to(grid.dtype)
        return functional.grid_sample(planes, grid, align_corners=False).permute(0, 2, 3, 1)
