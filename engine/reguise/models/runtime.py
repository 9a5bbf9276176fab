"""The one place that starts ONNX Runtime, with its telemetry off."""

import os
import platform
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reguise.errors import Cause, ModelError
from reguise.files import writing

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read once, on import.

import onnxruntime

onnxruntime.disable_telemetry_events()

UNLOADABLE = Cause("model-unloadable", "{file} cannot be loaded. It is damaged, or the memory or the disk is full.")
_LEVELS = onnxruntime.GraphOptimizationLevel


class Network:
    """An ONNX model with one input and one output, whatever its export named them. Threads may share it.

    It runs on `threads` threads, or on every core at 0. `content` is read in place of the file, and is
    `ready` if `optimised` made it.
    """

    def __init__(self, path: Path, threads: int = 0, content: bytes | None = None, *, ready: bool = False) -> None:
        options = _options(_LEVELS.ORT_DISABLE_ALL if ready else _LEVELS.ORT_ENABLE_ALL)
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
    return _saved(path, content, _options(_LEVELS.ORT_ENABLE_BASIC))


def optimised(path: Path, content: bytes) -> bytes:
    """The graph that the runtime would make of a model on loading it. It suits only the same `target`."""
    return _saved(path, content, _options(_LEVELS.ORT_ENABLE_ALL))


def target() -> str:
    """The runtime's version and the processor's vector instructions, which decide the layout of weights."""
    return f"{onnxruntime.__version__} {platform.machine()} {np.show_config('dicts')['SIMD Extensions']}"


def _saved(path: Path, content: bytes, options: onnxruntime.SessionOptions) -> bytes:
    with writing(Path("a temporary file")), tempfile.TemporaryDirectory() as folder:
        options.optimized_model_filepath = str(result := Path(folder, "model.onnx"))
        _session(path, content, options)
        return result.read_bytes()


def _options(level: onnxruntime.GraphOptimizationLevel) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = level
    options.log_severity_level = 4
    # Threads that spin between runs take the cores from OpenCV, NumPy and the window.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # The arena never shrinks, and doubles whenever speech of a new length does not fit it. It saves no time here.
    options.enable_cpu_mem_arena = False
    # Lets 8-bit weights be unpacked once, on loading, and not in every run.
    options.add_session_config_entry("session.disable_quant_qdq", "1")
    return options


def _session(path: Path, content: bytes | None, options: onnxruntime.SessionOptions) -> onnxruntime.InferenceSession:
    try:
        return onnxruntime.InferenceSession(content or path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # The runtime's errors share no other base class.
        raise ModelError(UNLOADABLE(file=path.name)) from error
