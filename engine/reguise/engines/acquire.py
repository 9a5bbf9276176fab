"""From files or arrays to an engine's samples: the one path that the station and the lab share."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from reguise.arrays import Frame
from reguise.capture.recordings import Recording
from reguise.engines.base import Engine, Purpose, Sample
from reguise.engines.catalogue import Modality
from reguise.errors import NotAcquired, UsageError

Source = str | os.PathLike[str] | Frame | Recording


def acquire(engine: Engine[Any], sources: Iterable[Source], purpose: Purpose) -> list[Sample]:
    """Keep the good samples. If there is none, raise the first cause. An unreadable file always raises."""
    samples: list[Sample] = []
    causes: list[str] = []
    for source in sources:
        if isinstance(source, str | os.PathLike):
            media, label = engine.read(Path(source)), f"{Path(source).name}: "
        else:
            media, label = [_from_memory(engine.modality, source)], ""
        for piece in media:
            try:
                samples.append(engine.sample(piece, purpose))
            except NotAcquired as cause:
                causes.append(f"{label}{cause}")
    if not samples:
        raise NotAcquired(causes[0] if causes else "Nothing was given to look at or listen to.")
    return samples


def _from_memory(modality: Modality, source: Frame | Recording) -> Frame | Recording:
    from reguise.capture.pictures import as_frame

    if isinstance(source, Recording) != (modality is Modality.VOICE):
        raise UsageError("A face needs a file or an image array; a voice needs a file or a Recording.")
    return source if isinstance(source, Recording) else as_frame(source)
