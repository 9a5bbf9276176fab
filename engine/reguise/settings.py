"""Where things are kept, and what an operator can choose."""

import os
from pathlib import Path

import platformdirs


def station_folder() -> Path:
    return _folder("REGUISE_HOME", "station")


def models_folder() -> Path:
    return _folder("REGUISE_MODELS", "models")


def _folder(variable: str, default: str) -> Path:
    chosen = os.environ.get(variable)
    return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("reguise", False) / default
