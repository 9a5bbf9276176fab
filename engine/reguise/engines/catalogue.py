"""Every version of every engine. Importing this loads none of them, and no other module knows one by name."""

from __future__ import annotations

import functools
import pkgutil
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from reguise.engines.listing import Listing as Listing
from reguise.engines.listing import Modality as Modality
from reguise.errors import Cause, ModelError, UsageError
from reguise.models.catalogue import CAMPLUS, SFACE, YUNET
from reguise.settings import models_folder

if TYPE_CHECKING:
    from reguise.engines.base import Engine

UNKNOWN_ENGINE = Cause("unknown-engine", "There is no engine {engine!r}. The engines are {known}.")
NEWER_ENGINE = Cause("newer-engine", "This enrolment needs version {version} of {engine}. Upgrade Reguise to use it.")


LISTINGS = (
    Listing("face-neural", 1, "Downloaded models", "neural:NeuralEngine", (YUNET, SFACE)),
    Listing("face-builtin", 1, "Built-in, first version", "builtin:first", needs_pin=True),
    Listing("face-builtin", 2, "Built-in", "builtin:second"),
    Listing("face-pixels", 1, "The face paper's method", "pixels:build", needs_pin=True, teaching=True),
    Listing("voice-neural", 1, "Downloaded models", "neural:build", (CAMPLUS,)),
    Listing("voice-builtin", 1, "Built-in, first version", "builtin:build", needs_pin=True),
    Listing("voice-builtin", 2, "Built-in", "builtin:build", needs_pin=True),
    Listing("voice-lpcc", 1, "The voice paper's method", "lpcc:build", needs_pin=True, teaching=True),
)
"""The better engine first, and each engine's versions in rising order."""
ENGINES = {listing.name: listing for listing in LISTINGS}
"""The newest version of each engine, which new enrolments use."""
_loading = threading.RLock()


def listing_of(name: str, version: int | None = None) -> Listing:
    """`version` is the one that an enrolment recorded. Without it, the newest."""
    if version is None and name not in ENGINES:
        raise UsageError(UNKNOWN_ENGINE(engine=name, known=", ".join(ENGINES)))
    for listing in reversed(LISTINGS):
        if listing.name == name and version in (None, listing.version):
            return listing
    raise ModelError(NEWER_ENGINE(engine=name, version=version))


def choices(modality: Modality) -> list[Listing]:
    """The engines that are fit to guard something, the best first."""
    return [listing for listing in ENGINES.values() if listing.modality is modality and not listing.teaching]


def default_engine(modality: Modality) -> str:
    return next(listing.name for listing in choices(modality) if listing.installed)


def load_engine(name: str, version: int | None = None) -> Engine:
    """Load an engine, once in a process."""
    with _loading:
        return _load(listing_of(name, version), models_folder())


@functools.cache
def _load(listing: Listing, _models: Path) -> Engine:
    from reguise.models.prepared import prepared
    from reguise.threads import meanwhile

    loading = [meanwhile(prepared, model) for model in listing.models]
    build = pkgutil.resolve_name(f"reguise.{listing.modality}.engines.{listing.builder}")
    engine: Engine = build(listing, *(network.result() for network in loading))
    return engine
