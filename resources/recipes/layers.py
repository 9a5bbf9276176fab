"""The layers that the networks share: plain residual convolutions, which ONNX Runtime runs well in 8 bits."""

import torch
from torch import Tensor, nn

Pair = int | tuple[int, int]


def convolution(inputs: int, outputs: int, kernel: Pair = 3, stride: Pair = 1, dilation: int = 1) -> nn.Sequential:
    """With its batch normalisation. The dilation is along the last axis."""
    height, width = (kernel, kernel) if isinstance(kernel, int) else kernel
    padding = (height // 2, dilation * (width // 2))
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, (1, dilation), bias=False), nn.BatchNorm2d(outputs)
    )


def layer(inputs: int, outputs: int, kernel: Pair = 3, stride: Pair = 1) -> nn.Sequential:
    return nn.Sequential(convolution(inputs, outputs, kernel, stride), nn.ReLU())


class Residual(nn.Module):
    """A `gated` block scales each channel by what it finds in the whole input (squeeze and excitation)."""

    def __init__(self, width: int, first: Pair = 3, second: Pair = 3, dilation: int = 1, gated: bool = False) -> None:
        super().__init__()
        self.body = nn.Sequential(
            convolution(width, width, first, dilation=dilation), nn.ReLU(), convolution(width, width, second)
        )
        nn.init.constant_(self.body[2][1].weight, 0.2)
        self.gate = None
        if gated:
            squeeze = [nn.AdaptiveAvgPool2d(1), nn.Conv2d(width, 64, 1), nn.ReLU()]
            self.gate = nn.Sequential(*squeeze, nn.Conv2d(64, width, 1), nn.Sigmoid())

    def forward(self, x: Tensor) -> Tensor:
        change = self.body(x)
        return torch.relu(x + (change if self.gate is None else change * self.gate(change)))


class Flatten(nn.Module):
    """The bands of a spectrogram become channels."""

    def forward(self, x: Tensor) -> Tensor:
        return x.flatten(1, 2).unsqueeze(2)
