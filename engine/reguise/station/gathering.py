"""Samples for an enrolment or an attempt, from what the caller gave or else from a device."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reguise.capture.recordings import Recording
from reguise.engines.acquire import Source, acquire
from reguise.engines.base import Engine, Purpose, Sample, Terms
from reguise.engines.live import Live, collect
from reguise.errors import UsageError
from reguise.station.configuration import read_settings
from reguise.storage.store import Store

MOST_SOURCES = 100


@dataclass(frozen=True)
class Files:
    """Files whose reading can be watched. `progress` gets the fraction that is done, and may raise `Cancelled`."""

    paths: Sequence[Source]
    progress: Callable[[float], None]

    def __iter__(self) -> Iterator[Source]:
        for done, path in enumerate(self.paths):
            self.progress(done / len(self.paths))
            yield path
        self.progress(1.0)

    def __len__(self) -> int:
        return len(self.paths)


Sources = Source | Iterable[Source] | Live | None
"""One or more files, image arrays or recordings. `Live` or None means the camera or the microphone."""


def is_live(sources: Sources) -> bool:
    return sources is None or isinstance(sources, Live)


def gather(store: Store, engine: Engine[Any], sources: Sources, purpose: Purpose) -> list[Sample]:
    if sources is None or isinstance(sources, Live):
        with store.session() as session:
            settings = read_settings(session)
        return collect(engine, Terms(purpose, settings.always_challenge), sources or Live(), settings)
    several = [sources] if isinstance(sources, str | os.PathLike | np.ndarray | Recording) else sources
    given = several if isinstance(several, Files) else list(several)
    if not 0 < len(given) <= MOST_SOURCES:
        raise UsageError(f"Give from 1 to {MOST_SOURCES} files or arrays; got {len(given):,}.")
    return acquire(engine, given, purpose)
