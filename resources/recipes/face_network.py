"""The small residual network that both built-in face networks are, how it is trained, and how it is saved."""

import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from torch import Tensor, nn

from reguise.files import replacing

RATE = 6e-3
PATCH = 4
"""The first layer sees squares of this many pixels a side as channels, which is far cheaper than full resolution."""


class Layer(nn.Module):
    def __init__(self, given: int, made: int, kernel: int = 3, stride: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(given, made, kernel, stride, kernel // 2, bias=False)
        self.norm = nn.BatchNorm2d(made)

    def forward(self, x: Tensor) -> Tensor:
        normed: Tensor = self.norm(self.conv(x))
        return normed


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = Layer(width, width), Layer(width, width)
        nn.init.constant_(self.second.norm.weight, 0.3)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu_(x + self.second(torch.relu_(self.first(x))))


class Pupil(nn.Module):
    """Each stage is a width and a number of blocks, and each but the first halves the picture."""

    def __init__(self, side: int, stages: Sequence[tuple[int, int]], neck: int, outputs: int) -> None:
        super().__init__()
        self.side, self.body, given = side, nn.ModuleList(), PATCH**2
        for number, (width, blocks) in enumerate(stages):
            self.body.extend([Layer(given, width, stride=2 if number else 1), *(Block(width) for _ in range(blocks))])
            given = width
        self.neck = Layer(given, neck, kernel=1)
        self.head = nn.Linear(neck * (side // PATCH // 2 ** (len(stages) - 1)) ** 2, outputs)
        self.to(memory_format=torch.channels_last)

    def forward(self, pictures: NDArray[np.float32]) -> tuple[Tensor, Tensor]:
        """The outputs, and the last stage's features with their channels last."""
        x = nn.functional.pixel_unshuffle(torch.from_numpy(pictures), PATCH)
        x = x.contiguous(memory_format=torch.channels_last)
        with torch.autocast("cpu", torch.bfloat16):
            for part in self.body:
                x = torch.relu_(part(x)) if isinstance(part, Layer) else part(x)
            narrow = self.neck(x)
        return self.head(narrow.float().flatten(1)), x.permute(0, 2, 3, 1).float()


Losses = Callable[[np.random.Generator], list[Tensor]]
"""Draws a batch, and gives what the networks got wrong on it."""


def train(modules: nn.Module, losses: Losses, steps: int, decay: float, checkpoint: Path | None = None) -> None:
    """Lower the sum of `losses`. Muon trains the matrices and Adam the rest.

    Each step is seeded by its number, so a run that resumes from `checkpoint` ends where an unbroken one would.
    """
    # Muon takes only matrices, so it gets views of the kernels.
    kernels = [weight for weight in modules.parameters() if weight.ndim > 1]
    views = [_as_matrix(kernel.detach()) for kernel in kernels]
    optimisers = [
        torch.optim.Muon(views, weight_decay=decay, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam([weight for weight in modules.parameters() if weight.ndim == 1]),
    ]
    stateful, done, recent = [modules, *optimisers], 0, []
    if checkpoint and checkpoint.exists():
        done, states = torch.load(checkpoint)
        for part, state in zip(stateful, states, strict=True):
            part.load_state_dict(state)
    modules.train()
    for step in range(done + 1, steps + 1):
        modules.zero_grad()
        parts = torch.stack(losses(np.random.default_rng(step)))
        torch.autograd.backward(parts.sum())
        for view, kernel in zip(views, kernels, strict=True):
            view.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = RATE * min(step / 40, 1, 1.25 * (1 - (step - 1) / steps))
            optimiser.step()
        recent.append(parts.detach().numpy())
        if step % 100 == 0:
            click.echo(f"step {step} of {steps}: losses {np.mean(recent[-100:], axis=0).round(4)}")
            if checkpoint:
                with replacing(checkpoint) as draft:
                    torch.save((step, [part.state_dict() for part in stateful]), draft)
    modules.eval()


def _as_matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1) if kernel.ndim == 4 else kernel


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self._names = (f"v{number}" for number in itertools.count())

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(kind, inputs, [name := next(self._names)], **attributes))
        return name

    def constant(self, values: Tensor) -> str:
        self.constants.append(numpy_helper.from_array(values.detach().numpy(), name := next(self._names)))
        return name

    def weights(self, values: Tensor) -> str:
        """Stored in 8 bits. The runtime unpacks them when it loads the file."""
        step = values.abs().amax(dim=tuple(range(1, values.ndim)), keepdim=True).clamp(min=1e-12) / 127
        packed = self.constant((values / step).round().to(torch.int8))
        return self.node("Mul", self.node("Cast", packed, to=onnx.TensorProto.FLOAT), self.constant(step))

    def layer(self, layer: Layer, x: str) -> str:
        mean, variance = layer.norm.get_buffer("running_mean"), layer.norm.get_buffer("running_var")
        gain = layer.norm.weight / (variance + layer.norm.eps).sqrt()
        weights = self.weights(layer.conv.weight * gain[:, None, None, None])
        pads, strides = [layer.conv.kernel_size[0] // 2] * 4, list(layer.conv.stride)
        return self.node("Conv", x, weights, self.constant(layer.norm.bias - mean * gain), pads=pads, strides=strides)


def save(pupil: Pupil, path: Path) -> None:
    graph = _Graph()
    x = graph.node("SpaceToDepth", "pictures", blocksize=PATCH)
    for part in pupil.body:
        if isinstance(part, Block):
            x = graph.node("Add", graph.layer(part.second, graph.node("Relu", graph.layer(part.first, x))), x)
        elif isinstance(part, Layer):
            x = graph.layer(part, x)
        x = graph.node("Relu", x)
    x = graph.node("Flatten", graph.layer(pupil.neck, x))
    x = graph.node("Gemm", x, graph.weights(pupil.head.weight), graph.constant(pupil.head.bias), transB=1)
    given = helper.make_tensor_value_info("pictures", onnx.TensorProto.FLOAT, ["batch", 1, pupil.side, pupil.side])
    made = helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, ["batch", pupil.head.out_features])
    whole = helper.make_graph(graph.nodes, path.stem, [given], [made], graph.constants)
    onnx.save(helper.make_model(whole, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), path)
