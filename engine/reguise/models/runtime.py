"""The one place that starts ONNX Runtime, with its telemetry off."""

import os
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reguise.errors import ModelError

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read once, on import.

import onnxruntime

onnxruntime.disable_telemetry_events()


class Network:
    """An ONNX model with one input and one output, whatever its export named them. Threads may share it.

    It runs on `threads` threads, or on every core at 0. `content` is read in place of the file.
    """

    def __init__(self, path: Path, threads: int = 0, content: bytes | None = None) -> None:
        options = _options()
        options.intra_op_num_threads = threads
        self._session = _session(path, content, options)
        first, *unused = self._session.get_inputs()
        self._input = first.name
        # SFace's export declares 174 inputs that nothing reads, and the runtime demands them.
        self._unused = {spare.name: np.zeros(spare.shape, np.float32) for spare in unused}

    def __call__(self, batch: NDArray[np.float32]) -> NDArray[np.float32]:
        output: NDArray[np.float32] = self._session.run(None, {self._input: batch, **self._unused})[0]
        return output


def simplified(path: Path, content: bytes) -> bytes:
    """The model with its constants worked out and its normalisations folded into its convolutions."""
    options = _options()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    with tempfile.TemporaryDirectory() as folder:
        options.optimized_model_filepath = str(result := Path(folder, "model.onnx"))
        _session(path, content, options)
        return result.read_bytes()


def damaged(path: Path) -> ModelError:
    return ModelError(f"{path.name} is damaged or is not a model. Install it again.")


def _options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    # Threads that spin between runs take the cores from OpenCV, NumPy and the window.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Lets 8-bit weights be unpacked once, on loading, and not in every run.
    options.add_session_config_entry("session.disable_quant_qdq", "1")
    return options


def _session(path: Path, content: bytes | None, options: onnxruntime.SessionOptions) -> onnxruntime.InferenceSession:
    try:
        return onnxruntime.InferenceSession(content or path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # The runtime's errors share no other base class.
        raise damaged(path) from error
