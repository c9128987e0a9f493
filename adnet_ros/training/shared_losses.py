"""The `default` network's supervised loss: confidence, action gains and appearance features."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from adnet_ros.core.actions import FREE_ASPECT_ACTIONS, move
from adnet_ros.core.boxes import centre, iou
from adnet_ros.core.torch_runtime import mixed_precision
from adnet_ros.core.window import TARGET_SIDE, cell_centres
from adnet_ros.tracker.shared.network import SharedFeatureNetwork
from adnet_ros.tracker.shared.online_filter import KERNEL, LABEL_SIGMA
from adnet_ros.training.footage import Footage
from adnet_ros.training.views import sample_batch

# (pairs, strangers, patch side). Small patches are cheap; a few larger ones keep the network
# from leaning on the patch's edges.
BATCH_SHAPES = (*[(10, 5, 128)] * 4, (7, 3, 176))
BOXES_PER_VIEW = 16
FILTER_SAMPLES, FILTER_RIDGE = 48, 0.1
STOP_GAIN = 0.05


class SharedFeatureLosses(nn.Module):
    def __init__(self, network: SharedFeatureNetwork, footage: Footage, is_new: bool) -> None:
        super().__init__()
        self.network, self._footage, self._is_new = network, footage, is_new

    def rate_of(self, name: str) -> float:
        name = name.removeprefix("network.")
        if name.startswith(("trunk.stem", "trunk.layer1", "trunk.layer2.0", "history")):
            return 0.0
        return 2e-4 if name.startswith("trunk") else 2e-3

    def forward(self, rng: np.random.Generator) -> dict[str, Tensor]:
        network, footage, device = self.network, self._footage, self.network.grid.device
        pairs, strangers, side = BATCH_SHAPES[rng.integers(len(BATCH_SHAPES))]
        batch = sample_batch(footage, pairs, side, rng, strangers)
        patches, boxes = (torch.from_numpy(array).to(device) for array in batch)
        truth = boxes[: 2 * pairs]
        # For each view, the view whose target is sought in it.
        partners = [*range(pairs, 2 * pairs), *range(pairs), *range(strangers)]
        network.train(self._is_new).trunk.eval()  # a few clips must not shift the normalisation
        with mixed_precision(device):
            features, appearance = network.embed(patches)
            logits, maps = network.match(features, network.template(features, boxes)[partners])
        maps = maps[: len(truth)].float()
        cells = torch.from_numpy(cell_centres(maps.shape[1])).to(device)
        offsets = cells - centre(truth)[:, None, None]
        labels = _bump(offsets / (0.22 * truth[:, None, None, 2:]).clip(min=5))
        return {
            "confidence": 3 * _focal_loss(logits.float(), labels),
            "edges": 3 * _edge_loss(maps, cells, truth, labels),
            "policy": 3 * _policy_loss(network, maps, truth, rng),
            "filter": _filter_loss(appearance.float(), _bump(offsets / LABEL_SIGMA), partners, rng),
        }


def _bump(offsets: Tensor) -> Tensor:
    return (-offsets.square().sum(-1) / 2).exp()


def _with_strangers(labels: Tensor, views: int) -> Tensor:
    return functional.pad(labels, (0, 0, 0, 0, 0, views - len(labels)))


def _focal_loss(logits: Tensor, labels: Tensor) -> Tensor:
    labels = _with_strangers(labels, len(logits))
    entropy = functional.binary_cross_entropy_with_logits(logits, labels, reduction="none")
    return (entropy * (logits.sigmoid() - labels).square()).sum() / labels.sum()


def _edge_loss(maps: Tensor, cells: Tensor, truth: Tensor, labels: Tensor) -> Tensor:
    """Four maps learn the distances to the box's edges, which gives the policy much to read."""
    before, after = ((maps[..., :4] / 2).exp() * TARGET_SIDE / 2).chunk(2, dim=-1)
    overlap = iou(torch.cat([cells - before, before + after], -1), truth[:, None, None])
    near = labels * (labels > 0.15)
    return (((1 - overlap) * near).sum((1, 2)) / (near.sum((1, 2)) + 1e-6)).mean()


def _box_error(boxes: Tensor, truth: Tensor) -> Tensor:
    shift = ((centre(boxes) - centre(truth)) / truth[..., 2:]).abs().sum(-1)
    return 1.5 * shift + (boxes[..., 2:] / truth[..., 2:]).log().abs().sum(-1)


def _policy_loss(
    network: SharedFeatureNetwork, maps: Tensor, truth: Tensor, rng: np.random.Generator
) -> Tensor:
    """Each action is taught the drop in error that it brings, which says more than a label."""
    shape = (len(truth), BOXES_PER_VIEW)
    noise = truth.new_tensor(rng.normal(size=(*shape, 4)) * rng.uniform(0.02, 0.22, (*shape, 1)))
    truth = truth[:, None]
    size = truth[..., 2:] * noise[..., 2:].exp()
    boxes = torch.cat([centre(truth) + noise[..., :2] * truth[..., 2:] - size / 2, size], -1)
    moved = move(boxes[:, :, None], truth.new_tensor(FREE_ASPECT_ACTIONS.deltas))
    gains = 10 * (_box_error(boxes, truth)[..., None] - _box_error(moved, truth[:, None]))
    gains[..., FREE_ASPECT_ACTIONS.stop] = STOP_GAIN
    logits, overlap = network.act(maps, boxes, truth.new_zeros(*shape, network.history.in_features))
    overlap_loss = functional.smooth_l1_loss(overlap, iou(boxes, truth), beta=0.1)
    return functional.smooth_l1_loss(logits, gains, beta=0.3) + overlap_loss


def _filter_loss(
    appearance: Tensor, labels: Tensor, partners: list[int], rng: np.random.Generator
) -> Tensor:
    """Fit a linear filter to one view, as the tracker does online, and score it on another."""
    views, (_, side, _, channels) = len(labels), appearance.shape
    margin, padded_side = KERNEL // 2, side + KERNEL - 1
    padded = functional.pad(appearance, (0, 0, margin, margin, margin, margin)) / KERNEL

    flat_labels = labels.flatten(1)
    keys = (flat_labels + 0.02) / labels.new_tensor(rng.exponential(size=flat_labels.shape))
    chosen = keys.topk(FILTER_SAMPLES).indices
    view, tap = (torch.arange(count, device=labels.device) for count in (views, KERNEL))
    corners = (view[:, None] * padded_side + chosen // side) * padded_side + chosen % side
    taps = corners[..., None] + (tap[:, None] * padded_side + tap).flatten()
    samples = padded.view(-1, channels).index_select(0, taps.flatten())
    samples = samples.view(views, FILTER_SAMPLES, -1)

    gram = samples @ samples.mT + FILTER_RIDGE * torch.eye(FILTER_SAMPLES, device=labels.device)
    filters = torch.linalg.solve(gram, flat_labels.gather(1, chosen))[:, None] @ samples
    filters = filters.view(views, KERNEL**2, channels)[partners]
    products = (padded.flatten(1, 2) @ filters.mT).mT.flip(1)
    response = functional.fold(products, padded_side + KERNEL - 1, KERNEL)
    response = response[:, 0, KERNEL - 1 : padded_side, KERNEL - 1 : padded_side]
    labels = _with_strangers(labels, len(response))
    error = torch.where(labels > 0.05, response - labels, response.relu())
    return 3 * error.square().sum() / labels.square().sum()
