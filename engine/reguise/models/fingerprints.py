"""Telling another export of a model's weights from another model, by what it computes for fixed inputs."""

from __future__ import annotations

import json
import math
from typing import TYPE_CHECKING

import numpy as np

from reguise.arrays import Array
from reguise.models import parameters
from reguise.models.runtime import Network
from reguise_resources import FINGERPRINTS

if TYPE_CHECKING:
    from reguise.models.catalogue import Model, TrialInput

SWEEPS = (1e-6, 3e-5, 7e-4, 2e-2)
TOLERANCE = 2e-3
"""On the length of the difference, as a share of the stored output's."""


def fingerprint(network: Network, form: TrialInput) -> Array:
    """The outputs for a few chirps, which every machine computes alike."""
    steps = np.arange(math.prod(form.shape), dtype=np.float64).reshape(form.shape)
    chirps = [(form.middle + form.amplitude * np.sin(sweep * steps**2)).astype(np.float32) for sweep in SWEEPS]
    return np.concatenate([network(chirp).ravel() for chirp in chirps], dtype=np.float64)


def reproduces(model: Model, content: bytes) -> bool:
    if model.trial_input is None:
        return False
    stored = np.array(json.loads(parameters.read(FINGERPRINTS.name))[model.name])
    try:
        found = fingerprint(Network(model.path, content=content), model.trial_input)
    except Exception:  # A stranger's file can fail in the runtime in any way.
        return False
    return found.shape == stored.shape and bool(np.linalg.norm(found - stored) <= TOLERANCE * np.linalg.norm(stored))
