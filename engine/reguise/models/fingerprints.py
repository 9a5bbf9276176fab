"""Knowing a model by what it computes for fixed inputs, in whatever export or rewritten form it comes."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reguise.arrays import Array
    from reguise.models.runtime import Network

SWEEPS = (1e-6, 3e-5, 7e-4, 2e-2)
TOLERANCE = 2e-3
"""On the length of the difference, as a share of the stored output's."""
INTEGER_TOLERANCE = 0.35
"""Rounding to 8 bits moves the outputs for these inputs by up to 0.2. Those for other inputs differ by about 1."""


@dataclass(frozen=True)
class TrialInput:
    """The form of the fixed inputs. The outputs for them are stored under the model's name."""

    shape: tuple[int, ...]
    middle: float
    amplitude: float


def fingerprint(network: "Network", form: TrialInput) -> "Array":
    """The outputs for a few chirps, which every machine computes alike."""
    import numpy as np

    steps = np.arange(math.prod(form.shape), dtype=np.float64).reshape(form.shape)
    chirps = [(form.middle + form.amplitude * np.sin(sweep * steps**2)).astype(np.float32) for sweep in SWEEPS]
    return np.concatenate([network(chirp).ravel() for chirp in chirps], dtype=np.float64)


def reproduces(name: str, form: TrialInput, graph: bytes, tolerance: float = TOLERANCE, *, ready: bool = False) -> bool:
    """Whether a graph gives the outputs that are stored for the model of this name. `ready` is as for `Network`."""
    from reguise.models import parameters
    from reguise.models.runtime import Network
    from reguise_resources import FINGERPRINTS

    stored = json.loads(parameters.read(FINGERPRINTS.name))[name]
    try:
        found = fingerprint(Network(Path(name), content=graph, ready=ready), form)
        return math.dist(found, stored) <= tolerance * math.hypot(*stored)
    except Exception:  # A stranger's file can fail in the runtime in any way.
        return False
