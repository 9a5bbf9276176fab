"""Saving a trained network as a small ONNX file."""

import tempfile
from collections.abc import Iterable, Mapping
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


def save_in_integers(model: onnx.ModelProto, examples: Iterable[Tensor], path: Path) -> None:
    """Run everything from the first convolution to the last in 8 bits, with ranges that suit the examples.

    Weights take 7 bits, since processors without VNNI add two products of 255 and a weight in 16 bits.
    """
    from onnxruntime import quantization  # Only after `reguise.models.runtime` has turned its telemetry off.

    class Examples(quantization.CalibrationDataReader):
        inputs = iter(examples)

        def get_next(self) -> dict[str, object] | None:
            return next(({"input": example.contiguous().numpy()} for example in self.inputs), None)

    convolutions = [number for number, node in enumerate(model.graph.node) if node.op_type == "Conv"]
    body = model.graph.node[convolutions[0] : convolutions[-1] + 2]
    quantization.quantize_static(
        model,
        path,
        Examples(),
        quant_format=quantization.QuantFormat.QOperator,
        per_channel=True,
        reduce_range=True,
        activation_type=quantization.QuantType.QUInt8,
        nodes_to_quantize=[node.name for node in body],
        extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.1},
    )
