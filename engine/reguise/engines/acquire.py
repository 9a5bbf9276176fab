"""From files or arrays to an engine's samples: the one path that the station and the lab share."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

from reguise.arrays import Frame
from reguise.capture.recordings import Recording
from reguise.engines.base import Engine, Purpose, Sample
from reguise.engines.listing import Modality
from reguise.errors import Cause, NotAcquired, UsageError

if TYPE_CHECKING:
    from PIL.Image import Image

Source = Union[str, os.PathLike[str], Frame, "Image", Recording]

NOTHING_GIVEN = Cause("nothing-given", "Nothing was given to look at or listen to.")
WRONG_SOURCE = Cause(
    "wrong-source", "A face needs a file or a picture, and a voice needs a file or a Recording; got {got}."
)


def acquire(engine: Engine[Any], sources: Iterable[Source], purpose: Purpose) -> list[Sample]:
    """Keep the good samples. If there is none, raise the first cause. An unreadable file always raises."""
    samples: list[Sample] = []
    causes: list[Cause] = []
    for place, source in enumerate(sources, 1):
        if isinstance(source, str | os.PathLike):
            media, file = engine.read(Path(source)), Path(source).name
        else:
            media, file = [_from_memory(engine.modality, source)], ""
        for piece in media:
            try:
                samples.append(replace(engine.sample(piece, purpose), source=file or f"sample {place}"))
            except NotAcquired as refusal:
                causes.append(refusal.cause(source=file) if file else refusal.cause)
    if not samples:
        raise NotAcquired(causes[0] if causes else NOTHING_GIVEN)
    return samples


def _from_memory(modality: Modality, source: "Frame | Image | Recording | None") -> Frame | Recording:
    from reguise.capture.pictures import as_frame

    if source is None or isinstance(source, Recording) != (modality is Modality.VOICE):
        raise UsageError(WRONG_SOURCE(got="None" if source is None else type(source).__name__))
    return source if isinstance(source, Recording) else as_frame(source)
