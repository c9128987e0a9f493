"""The trunk: ResNet-18 up to layer3, with a cheaper stem and two blocks fewer."""

import torch
from torch import Tensor, nn

FINE_CHANNELS, COARSE_CHANNELS = 128, 256


def conv_norm(
    inputs: int, outputs: int, size: int = 3, stride: int = 1, dilation: int = 1
) -> nn.Sequential:
    padding = dilation * (size // 2)
    conv = nn.Conv2d(inputs, outputs, size, stride, padding, dilation, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs))


def imagenet_input(patches: Tensor) -> Tensor:
    """BGR uint8 (batch, side, side, 3) as torchvision's pretrained networks take it."""
    blue, green, red = (patches.float() / 255).unbind(-1)
    rgb = [(red - 0.485) / 0.229, (green - 0.456) / 0.224, (blue - 0.406) / 0.225]
    return torch.stack(rgb, -1).permute(0, 3, 1, 2)


class Block(nn.Module):
    """A residual block, under the names that ResNet checkpoints use."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1 = conv_norm(inputs, outputs, stride=stride)
        self.conv2, self.bn2 = conv_norm(outputs, outputs)
        self.downsample = conv_norm(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.bn1(self.conv1(x)).relu()
        return (self.bn2(self.conv2(hidden)) + self.downsample(x)).relu()


class Trunk(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = conv_norm(4 * 4 * 3, 64)
        self.layer1 = nn.Sequential(Block(64, 64))
        self.layer2 = nn.Sequential(Block(64, FINE_CHANNELS), Block(FINE_CHANNELS, FINE_CHANNELS))
        self.layer3 = nn.Sequential(Block(FINE_CHANNELS, COARSE_CHANNELS))

    def forward(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        """BGR uint8 (batch, side, side, 3) to feature maps at strides 8 and 16."""
        batch, cells = patches.shape[0], patches.shape[1] // 4
        # 4x4 pixels become channels, because int8 kernels are slow on three channels.
        tiles = patches.reshape(-1, 4, cells, 12).transpose(1, 2).reshape(batch, cells, cells, 48)
        pixels = tiles.permute(0, 3, 1, 2).to(next(self.parameters()).dtype) - 128
        fine = self.layer2(self.layer1(self.stem(pixels).relu()))
        return fine, self.layer3(fine)
