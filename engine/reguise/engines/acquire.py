"""From files or arrays to an engine's samples: the one path that the station and the lab share."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Union

from reguise.arrays import Frame
from reguise.capture.opening import FileInMemory, MediaFile
from reguise.capture.recordings import Recording, read_recording
from reguise.engines.base import Engine, Purpose, Sample
from reguise.engines.listing import Modality
from reguise.errors import Cause, NotAcquired, UsageError

if TYPE_CHECKING:
    from PIL.Image import Image

Source = Union[str, os.PathLike[str], bytes, FileInMemory, Frame, "Image", Recording]

NOTHING_GIVEN = Cause("nothing-given", "Nothing was given to look at or listen to.")
WRONG_SOURCE = Cause(
    "wrong-source", "A face needs a file or a picture, and a voice needs a file or a Recording; got {got}."
)


def acquire(engine: Engine, sources: Iterable[Source], purpose: Purpose) -> list[Sample]:
    """Keep the good samples. If there is none, raise the first cause. An unreadable file always raises."""
    samples: list[Sample] = []
    causes: list[Cause] = []
    for place, source in enumerate(sources, 1):
        file = _as_file(source, place)
        media = read_media(engine.modality, file) if file else [_from_memory(engine.modality, source)]
        name = file.name if file else ""
        for piece in media:
            try:
                samples.append(replace(engine.sample(piece, purpose), source=name or f"sample {place}"))
            except NotAcquired as refusal:
                causes.append(refusal.cause(source=name) if name else refusal.cause)
    if not samples:
        raise NotAcquired(causes[0] if causes else NOTHING_GIVEN)
    return samples


def read_media(modality: Modality, file: MediaFile) -> Sequence[Frame] | Sequence[Recording]:
    """Decode a file. Raises `UnreadableInput`."""
    if modality is Modality.VOICE:
        return [read_recording(file)]
    from reguise.capture.pictures import read_frames

    return read_frames(file)


def _as_file(source: Source, place: int) -> MediaFile | None:
    if isinstance(source, bytes | bytearray):
        return FileInMemory(bytes(source), f"sample {place}")
    return (
        Path(source) if isinstance(source, str | os.PathLike) else source if isinstance(source, FileInMemory) else None
    )


def _from_memory(modality: Modality, source: object) -> Frame | Recording:
    from reguise.capture.pictures import as_frame

    if source is None or isinstance(source, Recording) != (modality is Modality.VOICE):
        raise UsageError(WRONG_SOURCE(got="None" if source is None else type(source).__name__))
    return source if isinstance(source, Recording) else as_frame(source)
