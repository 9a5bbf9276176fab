"""Rewrites CAM++'s graph into a form that ONNX Runtime loads and runs faster. Its output moves by about 7 degrees."""

import numpy as np
import onnx
from onnx import TensorProto

from reguise.models.catalogue import Model
from reguise.models.rewriting import WIDE, Rewriter
from reguise.models.runtime import simplified

SEGMENT = 100
"""The frames that share a mask."""


def rewritten(model: Model, content: bytes, *, integers: bool) -> bytes:
    result = onnx.load_from_string(simplified(model.path, content))
    rewriter = _SpeakerRewriter(result.graph, integers)
    for node in result.graph.node:
        rewriter.rewrite(node)
    needed, nodes = {result.graph.output[0].name}, []
    for node in reversed(rewriter.nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            nodes.append(node)
    rewriter.nodes = nodes[::-1]
    return rewriter.written_into(result, model.name)


class _SpeakerRewriter(Rewriter):
    """Each of 52 layers makes a mask from the mean of a segment plus the mean of all frames.

    The export spreads those means over every frame first. Here the mask is made once a segment, and then spread.
    """

    def __init__(self, graph: onnx.GraphProto, integers: bool) -> None:
        super().__init__(graph)
        self._integers = integers
        self._sources = {name: node for node in graph.node for name in node.output}
        self._pooling = self._spreading = ""
        self._masking = False

    def rewrite(self, node: onnx.NodeProto) -> None:
        makers = {self._sources[name].op_type: self._sources[name] for name in node.input if name in self._sources}
        if node.op_type == "Add" and makers.keys() == {"ReduceMean", "Slice"}:
            frames = makers["ReduceMean"].input[0]
            if not self._pooling:
                self._make_segments(frames)
            self.add("MatMul", [frames, self._pooling])
            self._masking = True
        elif node.op_type == "Sigmoid" and self._masking:
            self.add("MatMul", [self.add("Sigmoid", node.input), self._spreading])
            self._masking = False
        elif node.op_type == "Conv" and self._integers and self._is_wide_and_pointwise(node):
            self.in_integers(node)
        else:
            self.keep(node)
        self.nodes[-1].output[0] = node.output[0]

    def _is_wide_and_pointwise(self, node: onnx.NodeProto) -> bool:
        outputs, inputs, *kernel = self.known[node.input[1]].shape
        # The last layer runs once for a whole recording, so integers would only cost it precision.
        last = self._sources[node.input[0]].op_type == "Unsqueeze"
        return kernel == [1] and min(outputs, inputs) >= WIDE and not last

    def _make_segments(self, frames: str) -> None:
        zero, one, two, segment = (self.constant(np.array(n, np.int64)) for n in (0, 1, 2, SEGMENT))
        length = self.add("Gather", [self.add("Shape", [frames]), two])
        owners = self.add("Div", [self.add("Range", [zero, length, one]), segment])
        firsts = self.add("Div", [self.add("Range", [zero, length, segment]), segment])
        column = self.add("Reshape", [firsts, self.constant(np.array([-1, 1], np.int64))])
        self._spreading = self.add("Cast", [self.add("Equal", [column, owners])], to=TensorProto.FLOAT)
        members = self.add("Transpose", [self._spreading])
        shares = self.add("Div", [members, self.add("MatMul", [self._ones_like(owners), members])])
        whole = self.add("Reciprocal", [self.add("Cast", [length], to=TensorProto.FLOAT)])
        self._pooling = self.add("Add", [shares, whole])

    def _ones_like(self, vector: str) -> str:
        return self.add("Cast", [self.add("Equal", [vector, vector])], to=TensorProto.FLOAT)
