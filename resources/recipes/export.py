"""Saving a trained network as a small ONNX file."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from reguise.models.runtime import simplified


def traced(network: nn.Module, example: Tensor, free_axes: Mapping[int, str]) -> onnx.ModelProto:
    """The network in floating point. Its input may have any size along `free_axes`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "network.onnx")
        names = {"input_names": ["input"], "output_names": ["output"], "dynamic_axes": {"input": dict(free_axes)}}
        torch.onnx.export(network.cpu().eval(), (example,), path, opset_version=17, dynamo=False, **names)
        return onnx.load_from_string(simplified(path, path.read_bytes()))


def save_in_halves(model: onnx.ModelProto, path: Path) -> None:
    """Store the weights in 16 bits. The runtime widens them again on loading."""
    for weights in model.graph.initializer:
        if weights.data_type == onnx.TensorProto.FLOAT and np.prod(weights.dims) > 1000:
            name, half = weights.name, f"{weights.name}_half"
            weights.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weights).astype(np.float16), half))
            model.graph.node.insert(0, helper.make_node("Cast", [half], [name], to=onnx.TensorProto.FLOAT))
    onnx.save(model, path)
