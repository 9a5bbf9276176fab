"""Rewrites the face models' graphs into forms that ONNX Runtime runs several times faster."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from reguise.models.catalogue import Model, Rewrite
from reguise.models.runtime import simplified

WIDE = 128
"""Layers with fewer inputs gain little from integers, and lose the most precision."""
LARGEST_WEIGHT = 64
"""Processors without VNNI add two products of 255 and a weight in 16 bits. Larger weights would overflow there."""


def rewritten(model: Model, content: bytes, *, integers: bool) -> bytes:
    original = onnx.load_from_string(content)
    # Weights that are also declared as inputs do not count as constants.
    del original.graph.input[1:]
    if model.rewrite is Rewrite.DETECTOR:
        _take_any_size(original.graph)
    result = onnx.load_from_string(simplified(model.path, original.SerializeToString()))
    rewriter = Rewriter(result.graph)
    for node in result.graph.node:
        if node.op_type == "PRelu":
            rewriter.prelu(node)
        elif integers and node.op_type in ("Conv", "Gemm") and rewriter.known[node.input[1]].shape[1] >= WIDE:
            rewriter.in_integers(node)
        else:
            rewriter.keep(node)
    return rewriter.written_into(result, model.name)


def _take_any_size(graph: onnx.GraphProto) -> None:
    """YuNet is exported for 640 x 640 only. Its twelve outputs become one, with a row for each cell of its grids."""
    del graph.value_info[:]
    for name, dimension in zip(("height", "width"), graph.input[0].type.tensor_type.shape.dim[2:], strict=False):
        dimension.dim_param = name
    # The runtime takes weights that are packed in a single block only if their scale is a plain number.
    single = {constant.name: constant for constant in graph.initializer if np.prod(constant.dims) == 1}
    for node in graph.node:
        if node.op_type == "DequantizeLinear" and node.input[1] in single:
            del node.attribute[:], single[node.input[1]].dims[:], single[node.input[2]].dims[:]
    grids = [f"cells_{stride}" for stride in (8, 16, 32)]
    for grid in grids:
        columns = [grid.replace("cells", kind) for kind in ("cls", "obj", "bbox", "kps")]
        graph.node.append(helper.make_node("Concat", columns, [grid], axis=2))
    graph.node.append(helper.make_node("Concat", grids, ["cells"], axis=1))
    del graph.output[:]
    graph.output.append(helper.make_tensor_value_info("cells", onnx.TensorProto.FLOAT, [1, "count", 16]))


class Rewriter:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self.known = {constant.name: numpy_helper.to_array(constant) for constant in graph.initializer}
        self.nodes: list[onnx.NodeProto] = []

    def written_into(self, model: onnx.ModelProto, name: str) -> bytes:
        used = {name for node in self.nodes for name in node.input}
        constants = [numpy_helper.from_array(values, label) for label, values in self.known.items() if label in used]
        model.graph.CopyFrom(helper.make_graph(self.nodes, name, model.graph.input, model.graph.output, constants))
        return bytes(model.SerializeToString())

    def keep(self, node: onnx.NodeProto) -> None:
        self.nodes.append(node)

    def prelu(self, node: onnx.NodeProto) -> None:
        """The runtime's own PRelu branches on every value, and takes longer than all the convolutions."""
        x, slopes = node.input[0], self.known[node.input[1]].reshape(-1, 1, 1, 1)
        # After a convolution, two more of them keep the values in the runtime's blocked layout.
        blocked = self.nodes[-1].op_type == "Conv" and len(slopes) % 16 == 0
        if slopes.max() <= 1 and self.nodes[-1].op_type == "Transpose":
            # Before the transposition, which the runtime then merges into the next convolution.
            x = self.nodes.pop().input[0]
            larger = self.add("Max", [x, self.add("Mul", [x, self.constant(slopes.ravel())])])
            self.add("Transpose", [larger], perm=[0, 3, 1, 2])
        elif slopes.max() <= 1 and not blocked:
            self.add("Max", [x, self.add("Mul", [x, node.input[1]])])
        else:
            # A Relu after a convolution costs nothing, but can go there only if the factors are positive.
            if slopes.max() <= 1:
                above = self.add("Relu", [self._scaled(x, 1 - slopes)])
            else:
                above = self._scaled(self.add("Relu", [x]), 1 - slopes)
            self.add("Add", [self._scaled(x, slopes), above])
        self.nodes[-1].output[0] = node.output[0]

    def _scaled(self, x: str, factors: NDArray[Any]) -> str:
        return self.add("Conv", [x, self.constant(factors)], group=len(factors))

    def in_integers(self, node: onnx.NodeProto) -> None:
        """A pointwise convolution or a dense layer, as an 8-bit product. It moves SFace's output by 3 degrees."""
        x, weights, *bias = node.input
        axes = list(range(2, self.known[weights].ndim))
        matrix = self.known[weights].reshape(len(self.known[weights]), -1).T
        steps = np.abs(matrix).max(axis=0) / LARGEST_WEIGHT + 1e-20  # An output may have no weights.
        packed = [self.constant(np.round(matrix / steps).astype(np.int8)), self.constant(steps), "", *bias]
        if axes:
            x = self.add("Transpose", [x], perm=[0, *axes, 1])
        x = self.add("DynamicQuantizeMatMul", [x, *packed], domain="com.microsoft")
        if axes:
            self.add("Transpose", [x], perm=[0, axes[-1], *(axis - 1 for axis in axes)])
        self.nodes[-1].output[0] = node.output[0]

    def add(self, kind: str, inputs: Sequence[str], **attributes: Any) -> str:
        self.nodes.append(helper.make_node(kind, inputs, [name := f"reguise_value_{len(self.nodes)}"], **attributes))
        return name

    def constant(self, values: NDArray[Any]) -> str:
        self.known[name := f"reguise_constant_{len(self.known)}"] = values
        return name
