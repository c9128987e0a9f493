"""The patch network's supervised loss (section 4.1), on a bank of the frozen trunk's features."""

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from adnet_ros.core.boxes import Array
from adnet_ros.core.torch_runtime import mixed_precision
from adnet_ros.io.drawing import canvas
from adnet_ros.tracker.patch import samples
from adnet_ros.tracker.patch.network import FEATURES, HIDDEN, PatchNetwork
from adnet_ros.training.footage import Footage

BATCH = 128  # for each of the two losses
SAMPLES_PER_FRAME = 16
SAMPLES_PER_STEP = 24  # the bank grows with the training's length,
MAX_SAMPLES = 200_000  # up to 1.4 GB


class PatchLosses(nn.Module):
    """One clip's target is another's background, so each clip has a confidence layer of its own.

    That layer is an offset from fc7, which alone is kept.
    """

    def __init__(self, network: PatchNetwork, footage: Footage, steps: int, is_new: bool) -> None:
        super().__init__()
        self.network = network.eval()
        self._footage, self._is_new = footage, is_new
        self._frames = (
            min(MAX_SAMPLES, max(steps * SAMPLES_PER_STEP, 2 * BATCH)) // SAMPLES_PER_FRAME
        )
        self._bank: tuple[Tensor, ...] = ()
        self.clip_layers = nn.Parameter(torch.zeros((len(footage.clips) + 1) * HIDDEN * 2))

    def rate_of(self, name: str) -> float:
        return 0.0 if "trunk" in name or "history" in name else 1e-3

    def forward(self, rng: np.random.Generator) -> dict[str, Tensor]:
        if not self._bank:
            self._fill_bank()
        features, actions, classes, clips = self._bank
        steering = self._sampler.balanced_actions(BATCH, rng)
        judged = np.concatenate(
            [self._sampler.of_class(label, BATCH // 2, rng) for label in (0, 1)]
        )
        head = self.network.head.train()
        with mixed_precision(features.device):
            hidden = head.hidden(features[np.concatenate([steering, judged])].float()).float()
        own_layers = self.clip_layers.view(-1, HIDDEN, 2)[clips[judged]]
        scores = head.fc7(hidden[BATCH:]) + (hidden[BATCH:, None] @ own_layers)[:, 0]
        return {
            "action": functional.cross_entropy(head.fc6(hidden[:BATCH]), actions[steering]),
            "confidence": functional.cross_entropy(scores, classes[judged]),
        }

    @torch.no_grad()
    def _fill_bank(self) -> None:
        rng, device = np.random.default_rng(0), self.clip_layers.device
        features = torch.empty(
            self._frames, SAMPLES_PER_FRAME, FEATURES, dtype=torch.half, device=device
        )
        labels = []
        for row in features:
            patches, *known = self._sample_frame(rng)
            with mixed_precision(device):
                row.copy_(self.network.pooled(torch.from_numpy(patches).to(device)))
            labels.append(known)
        features, norm = features.flatten(0, 1), self.network.norm
        if self._is_new:
            sample = features[:20_000].float()
            norm.running_mean = sample.mean(0)
            # Part of the scale is shared, so that a nearly silent feature is not blown up.
            norm.running_var = sample.var(0) + sample.var(0).mean()
        for chunk in features.split(4096):
            chunk.copy_(norm(chunk.float()))
        columns = [np.concatenate(column) for column in zip(*labels, strict=True)]
        self._sampler = samples.BatchSampler(*columns[:2])
        self._bank = (features, *(torch.from_numpy(column).to(device) for column in columns))

    def _sample_frame(self, rng: np.random.Generator) -> tuple[Array, ...]:
        clips, stills = self._footage.clips, self._footage.stills
        from_clip = bool(clips) and (not stills or rng.random() < 0.5)
        number = int(rng.integers(len(clips))) if from_clip else len(clips)
        pool = clips[number] if from_clip else stills
        sighting = pool[rng.integers(len(pool))]
        image, truth = sighting.image, sighting.box.copy()
        if rng.random() < 0.5:
            image, truth[0] = cv2.flip(image, 1), image.shape[1] - truth[0] - truth[2]
        if rng.random() < 0.1:
            image = canvas(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))
        boxes, *labels = samples.labelled_boxes(truth, SAMPLES_PER_FRAME, samples.OFFLINE, rng)
        patches = samples.patches_of(image, boxes)
        return patches, *labels, np.full(len(boxes), number)
