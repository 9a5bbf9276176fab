"""Offline face and voice verification whose templates can be revoked like passwords."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reguise.capture.recordings import Recording
    from reguise.errors import ReguiseError
    from reguise.station.facade import Station
    from reguise.station.outcomes import Attempt, Outcome

__all__ = ["Attempt", "Outcome", "Recording", "ReguiseError", "Station"]
_HOMES = {
    "Attempt": "station.outcomes",
    "Outcome": "station.outcomes",
    "Recording": "capture.recordings",
    "ReguiseError": "errors",
    "Station": "station.facade",
}


def __getattr__(name: str) -> object:
    """Import each name when it is first used, so that the command line starts quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module 'reguise' has no attribute {name!r}")
    return getattr(importlib.import_module(f"reguise.{_HOMES[name]}"), name)
