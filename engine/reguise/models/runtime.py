"""The one place that starts ONNX Runtime, with its telemetry off."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reguise.errors import ModelError

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read once, on import.

import onnxruntime

onnxruntime.disable_telemetry_events()


class Network:
    """An ONNX model with one input and one output, whatever its export named them."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        # Threads that spin between runs take the cores from OpenCV, NumPy and the window.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # Lets SFace's 8-bit weights be unpacked once, here, and not in every run.
        options.add_session_config_entry("session.disable_quant_qdq", "1")
        try:
            self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # The runtime's errors share no other base class.
            raise ModelError(f"{path.name} is damaged or is not a model. Install it again.") from error
        first, *unused = self._session.get_inputs()
        self._input = first.name
        # SFace's export declares 174 inputs that nothing reads, and the runtime demands them.
        self._unused = {spare.name: np.zeros(spare.shape, np.float32) for spare in unused}

    def __call__(self, batch: NDArray[np.float32]) -> NDArray[np.float32]:
        output: NDArray[np.float32] = self._session.run(None, {self._input: batch, **self._unused})[0]
        return output
