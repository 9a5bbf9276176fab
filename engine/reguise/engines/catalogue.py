"""The engines by name. Importing this loads none of them."""

from __future__ import annotations

import functools
import importlib
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reguise.errors import ModelError, UsageError
from reguise.models.catalogue import CAMPLUS, SFACE, YUNET, Model
from reguise.settings import models_folder

if TYPE_CHECKING:
    from reguise.engines.base import Engine


class Modality(StrEnum):
    FACE = "face"
    VOICE = "voice"


@dataclass(frozen=True)
class Listing:
    """`version` names the engine's parameters. Templates depend on them, so a released version never changes."""

    name: str
    version: int
    models: tuple[Model, ...] = ()
    relaxes_with_pin: bool = True
    """Whether a PIN brings the lenient threshold."""

    @property
    def modality(self) -> Modality:
        return Modality(self.name.partition("-")[0])

    @property
    def installed(self) -> bool:
        return all(model.installed for model in self.models)


ENGINES = {
    listing.name: listing
    for listing in (
        Listing("face-neural", 1, (YUNET, SFACE), relaxes_with_pin=False),
        Listing("face-builtin", 1),
        Listing("face-pixels", 1),
        Listing("voice-neural", 1, (CAMPLUS,)),
        Listing("voice-builtin", 1),
        Listing("voice-lpcc", 1),
    )
}


def default_engine(modality: Modality) -> str:
    neural = f"{modality}-neural"
    return neural if ENGINES[neural].installed else f"{modality}-builtin"


def load_engine(name: str, version: int | None = None) -> Engine[Any]:
    """Load an engine, once in a process. `version` is the one that an enrolment recorded."""
    if name not in ENGINES:
        raise UsageError(f"There is no engine {name!r}. The engines are {', '.join(ENGINES)}.")
    if version not in (None, ENGINES[name].version):
        raise ModelError(f"This enrolment needs version {version} of {name}. Upgrade Reguise to use it.")
    return _load(name, models_folder())


@functools.cache
def _load(name: str, _models: Path) -> Engine[Any]:
    """Each engine is built by `build(listing)` in the module of its name."""
    engine: Engine[Any] = importlib.import_module(f"reguise.engines.{name.replace('-', '_')}").build(ENGINES[name])
    return engine
