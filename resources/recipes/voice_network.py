"""The layers of the two voice networks, and how they are saved. Values are batch x channels x bands x frames."""

import io
from pathlib import Path

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from torch import Tensor, nn

Pair = tuple[int, int]


def layer(given: int, made: int, kernel: Pair, stride: Pair = (1, 1), reach: int = 1) -> nn.Sequential:
    """`reach` is the number of frames between the kernel's taps."""
    padding = (kernel[0] // 2, kernel[1] // 2 * reach)
    return nn.Sequential(nn.Conv2d(given, made, kernel, stride, padding, (1, reach), bias=False), nn.BatchNorm2d(made))


class Residual(nn.Module):
    def __init__(self, width: int, first: Pair, second: Pair, reach: int = 1) -> None:
        super().__init__()
        self.first, self.second = layer(width, width, first, reach=reach), layer(width, width, second)
        nn.init.constant_(self.second.get_parameter("1.weight"), 0.3)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu_(x + self.second(torch.relu_(self.first(x))))


def as_batch(values: NDArray[np.float32]) -> Tensor:
    return torch.from_numpy(values).contiguous(memory_format=torch.channels_last)


def save(network: nn.Module, example: NDArray[np.float32], path: Path) -> None:
    """Kernels are stored in 8 bits. The runtime unpacks them when it loads the file."""
    exported = io.BytesIO()
    axes = {"bands": {3: "frames"}}
    torch.onnx.export(
        network.eval(), (as_batch(example),), exported, input_names=["bands"], dynamic_axes=axes, dynamo=False
    )
    model = onnx.load_from_string(exported.getvalue())
    graph = model.graph
    for kernel in [constant for constant in graph.initializer if len(constant.dims) == 4]:
        name, values = kernel.name, numpy_helper.to_array(kernel)
        steps = np.abs(values).max(axis=(1, 2, 3), keepdims=True) / 127 + np.float32(1e-12)
        kernel.CopyFrom(numpy_helper.from_array(np.round(values / steps).astype(np.int8), f"{name}.packed"))
        graph.initializer.append(numpy_helper.from_array(steps, f"{name}.steps"))
        graph.node.insert(0, helper.make_node("Mul", [f"{name}.whole", f"{name}.steps"], [name]))
        graph.node.insert(0, helper.make_node("Cast", [f"{name}.packed"], [f"{name}.whole"], to=onnx.TensorProto.FLOAT))
    onnx.save(model, path)
