"""Where samples come from: what the caller gave, or else a device."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from types import EllipsisType
from typing import Any, BinaryIO, cast

import numpy as np

from reguise.engines.acquire import Source, acquire
from reguise.engines.base import CaptureOptions, Engine, Purpose, Sample
from reguise.engines.live import Live, collect
from reguise.errors import Cause, DamagedRecord, NotAcquired, UnreadableInput, UsageError
from reguise.station.records import LOCAL_PREFIX, read_settings
from reguise.storage.records import STATION, Record
from reguise.storage.session import Session
from reguise.storage.store import Progress, Store

MOST_SOURCES = 100
_MIRRORED = f"{LOCAL_PREFIX}mirrored-cameras"

WRONG_COUNT = Cause("wrong-count", "Give from 1 to {most} files or arrays; got {got:,}.")
NOT_BINARY = Cause("not-binary", "A file that is given open must be readable, and in binary mode.")
NO_SOURCE = Cause("no-source", "None was given in place of a picture or a recording, as when a file could not be read.")


@dataclass(frozen=True)
class Files:
    """Files whose reading can be watched, and cancelled."""

    paths: Sequence[Source]
    progress: Progress

    def __iter__(self) -> Iterator[Source]:
        for done, path in enumerate(self.paths):
            self.progress(done / len(self.paths))
            yield path
        self.progress(1.0)

    def __len__(self) -> int:
        return len(self.paths)


Sources = Source | BinaryIO | Iterable[Source | BinaryIO] | Live | EllipsisType
"""One or more files, pictures or recordings. `Live`, or leaving the argument out, means a live capture."""
Given = Sequence[Source] | Files | Live


def given(sources: Sources | None) -> Given:
    """What a caller passed, in a form that can be read more than once."""
    if sources is ...:
        return Live()
    if sources is None:
        raise UsageError(NO_SOURCE)
    if isinstance(sources, Live):
        return sources
    several: Sequence[Source] | Files
    if isinstance(sources, Files):
        several = sources
    else:
        one = isinstance(sources, str | bytes | bytearray | np.ndarray) or not isinstance(sources, Iterable)
        several = list(
            map(_contents, cast(Iterable[Source], [sources] if one or hasattr(sources, "read") else sources))
        )
    if not 0 < len(several) <= MOST_SOURCES:
        raise UsageError(WRONG_COUNT(most=MOST_SOURCES, got=len(several)))
    return several


def _contents(source: Any) -> Any:
    """An open file can be read only once, so it gives way to what is in it."""
    if not hasattr(source, "read"):
        return source
    try:
        return bytes(memoryview(source.read()))
    except (OSError, ValueError, TypeError) as error:
        raise UnreadableInput(NOT_BINARY) from error


def gather(store: Store, engine: Engine, sources: Given, options: CaptureOptions) -> list[Sample]:
    """A live capture also keeps what its prompts showed of the camera, so that the next one starts out right."""
    if not isinstance(sources, Live):
        return acquire(engine, sources, options.purpose)
    with store.session() as session:
        settings, cameras = read_settings(session), _mirrored_cameras(session)
    mirrored = settings.camera in cameras
    samples = collect(engine, replace(options, mirrored=mirrored), sources, settings)
    if any(sample.mirrored is (not mirrored) for sample in samples):
        with store.session() as session:
            session.commit(Record(_MIRRORED, STATION, {"cameras": sorted(cameras ^ {settings.camera})}))
    return samples


def _mirrored_cameras(session: Session) -> set[str]:
    """By their `camera` setting. A damaged record costs the next person two more prompts, and is then replaced."""
    with suppress(DamagedRecord):
        if record := session.get(_MIRRORED, STATION):
            return set(record.head["cameras"])
    return set()


def for_another(engine: Engine, sources: Given, samples: Sequence[Sample]) -> list[Sample]:
    """What was gathered for one engine, as an attempt on another."""
    media = [sample.media for sample in samples if sample.media is not None] if isinstance(sources, Live) else sources
    if not media:
        raise NotAcquired(WRONG_COUNT(most=MOST_SOURCES, got=0))
    return acquire(engine, media, Purpose.VERIFY)
