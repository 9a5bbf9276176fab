"""The trained files of the voice engines."""

from pathlib import Path

import numpy as np

from reguise.arrays import Array
from reguise_resources import PARAMETERS


def parameters_path(name: str, version: int) -> Path:
    return PARAMETERS / f"{name}-{version}.npz"


def load_parameters(name: str, version: int) -> dict[str, Array]:
    """The arrays by name, as the arguments of whatever they describe."""
    with np.load(parameters_path(name, version)) as arrays:
        return {label: arrays[label].astype(np.float64) for label in arrays}
