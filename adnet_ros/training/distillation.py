"""The first stage: teach the trunk to give ResNet-18's ImageNet features at half the cost."""

import numpy as np
import torch
from torch import Tensor, nn

from adnet_ros.core.torch_runtime import mixed_precision
from adnet_ros.core.trunk import Block, Trunk, conv_norm, imagenet_input
from adnet_ros.training.footage import Footage
from adnet_ros.training.hub import imagenet_weights
from adnet_ros.training.loop import Stage
from adnet_ros.training.views import sample_batch

TEACHER = "timm/resnet18.tv_in1k"
PAIRS, PATCH_SIDE = 12, 128


class Teacher(nn.Module):
    """ResNet-18 up to layer3, with the trunk's input and outputs."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = conv_norm(3, 64, size=7, stride=2)
        self.layer1, self.layer2, self.layer3 = (
            nn.Sequential(Block(inputs, outputs), Block(outputs, outputs))
            for inputs, outputs in ((64, 64), (64, 128), (128, 256))
        )

    def forward(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        # Two pixels off the top left put this stem's cells where the trunk's are.
        stem = self.bn1(self.conv1(imagenet_input(patches[:, 2:, 2:]))).relu()
        fine = self.layer2(self.layer1(nn.functional.max_pool2d(stem, 3, 2, 1)))
        return fine, self.layer3(fine)


def distillation_stage(trunk: Trunk, footage: Footage, steps: int, device: torch.device) -> Stage:
    imagenet = imagenet_weights(TEACHER)
    teacher = Teacher().eval().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    for network in (teacher, trunk):
        network.load_state_dict(imagenet, strict=False)

    def losses(rng: np.random.Generator) -> dict[str, Tensor]:
        patches = torch.from_numpy(sample_batch(footage, PAIRS, PATCH_SIDE, rng)[0]).to(device)
        with mixed_precision(device):
            with torch.no_grad():
                wanted = teacher(patches)
            given = trunk.train()(patches)
        return {
            name: nn.functional.mse_loss(ours.float(), theirs.float()) / theirs.float().var()
            for name, ours, theirs in zip(("fine", "coarse"), given, wanted, strict=True)
        }

    return Stage("distillation", steps, trunk, lambda _: 3e-3, losses)
