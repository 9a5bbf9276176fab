"""Telling another export of a model's weights from another model, by what it computes for fixed inputs."""

import json
import math
from pathlib import Path

import numpy as np

from reguise.arrays import Array
from reguise.models.catalogue import CAMPLUS, MINIFASNET, SFACE, Model
from reguise.models.runtime import Network
from reguise_resources import FINGERPRINTS

INPUTS = {
    SFACE: ((1, 3, 112, 112), 127.5, 127.5),
    MINIFASNET: ((1, 3, 80, 80), 127.5, 127.5),
    CAMPLUS: ((1, 200, 80), 0.0, 3.0),
}
"""Each input's shape, middle and amplitude. YuNet runs in OpenCV, and is known by its hash alone."""
SWEEPS = (1e-6, 3e-5, 7e-4, 2e-2)
TOLERANCE = 2e-3
"""On the length of the difference, as a share of the stored output's."""


def fingerprint(model: Model, path: Path) -> Array:
    """The outputs for a few chirps, which every machine computes alike."""
    shape, middle, amplitude = INPUTS[model]
    steps, network = np.arange(math.prod(shape), dtype=np.float64).reshape(shape), Network(path)
    chirps = [(middle + amplitude * np.sin(sweep * steps**2)).astype(np.float32) for sweep in SWEEPS]
    return np.concatenate([network(chirp).ravel() for chirp in chirps], dtype=np.float64)


def reproduces(model: Model, path: Path) -> bool:
    if model not in INPUTS:
        return False
    stored = np.array(json.loads(FINGERPRINTS.read_bytes())[model.name])
    try:
        found = fingerprint(model, path)
    except Exception:  # A stranger's file can fail in the runtime in any way.
        return False
    return found.shape == stored.shape and bool(np.linalg.norm(found - stored) <= TOLERANCE * np.linalg.norm(stored))
