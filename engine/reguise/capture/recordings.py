"""Sound, from a file or from memory, as one channel at a known rate."""

import gc
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from reguise.arrays import Sound
from reguise.capture.channels import speech_channel
from reguise.capture.opening import MediaFile, container, decoded, media_file
from reguise.errors import Cause, UnreadableInput

if TYPE_CHECKING:
    from av import AudioFrame

MAX_SECONDS = 300
RATES = range(8_000, 384_001)
MAX_CHANNELS = 64
JOINED_RATE = 48_000
"""The highest rate of a file that is read in several pieces."""
PIECE_BYTES = 120_000_000
"""The most decoded sound that is held at once. Stereo at 48 kHz is always one piece."""
_JOINED_SAMPLES = 1 << 15
_RESAMPLED_AT_ONCE = 1 << 17
"""A resampler keeps its buffers until garbage collection, so they must be small."""

NOT_SOUND = Cause("not-sound", "Sound must be floats or signed integers; got {got}.")
BAD_RATE = Cause("bad-sample-rate", "The sample rate must be from 8,000 to 384,000 Hz; got {rate}.")
BAD_CHANNELS = Cause("bad-channels", "Sound needs a column for each channel, and from 1 to {most} channels; got {got}.")
TOO_LONG = Cause("recording-too-long", "The recording is longer than {seconds} seconds. Use a shorter one.")
INVALID_SAMPLES = Cause("invalid-samples", "The sound holds invalid samples. Check the microphone and its permission.")


@dataclass(frozen=True, init=False)
class Recording:
    """`samples` are floats in [-1, 1] or signed integers, with a column for each channel if there are several.

    The channel that holds the speech is kept.
    """

    samples: Sound
    rate: int

    def __init__(self, samples: ArrayLike, rate: int) -> None:
        try:
            given = np.asarray(samples)
        except ValueError as error:
            raise UnreadableInput(NOT_SOUND(got="rows of different lengths")) from error
        if given.dtype.kind not in "fi" or given.ndim not in (1, 2):
            raise UnreadableInput(NOT_SOUND(got=f"{given.dtype} {given.shape}"))
        if np.ndim(rate) or rate not in RATES:
            raise UnreadableInput(BAD_RATE(rate=rate))
        if len(given) > MAX_SECONDS * rate:
            raise UnreadableInput(TOO_LONG(seconds=MAX_SECONDS))
        if given.ndim == 2 and not 1 <= given.shape[1] <= MAX_CHANNELS:
            raise UnreadableInput(BAD_CHANNELS(most=MAX_CHANNELS, got=given.shape))
        if not np.abs([float(given.min(initial=0)), float(given.max(initial=0))]).max() <= np.finfo(np.float32).max:
            raise UnreadableInput(INVALID_SAMPLES)
        sound = (given if given.ndim == 1 else given[:, speech_channel(given, int(rate))]).astype(np.float32)
        if given.dtype.kind == "i":
            sound /= -float(np.iinfo(given.dtype).min)
        object.__setattr__(self, "samples", sound)
        object.__setattr__(self, "rate", int(rate))

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def at(self, rate: int) -> Sound:
        """The samples at another rate."""
        if rate == self.rate or not len(self.samples):
            return self.samples
        import av

        resampler = av.AudioResampler("flt", "mono", rate, threads=1)  # Any more linger until garbage collection.
        blocks = []
        for start in range(0, len(self.samples), _RESAMPLED_AT_ONCE):
            frame = av.AudioFrame.from_ndarray(self.samples[None, start : start + _RESAMPLED_AT_ONCE], "flt", "mono")
            frame.sample_rate = self.rate
            blocks += resampler.resample(frame)
        blocks += resampler.resample(None)
        # Its buffers, about 3 MB, hang on a reference cycle, and a live attempt makes ten resamplers a second.
        del resampler
        gc.collect(generation=1)
        return np.concatenate([self.samples[:0], *(block.to_ndarray()[0] for block in blocks)], dtype=np.float32)


def read_recording(path: MediaFile) -> Recording:
    """The first sound track of any file that FFmpeg reads, without the packets that cannot be decoded."""
    with media_file(path, "a sound recording") as file, container(file) as media:
        pieces = _pieces(_within_limit(decoded(media, media.streams.audio[0])))
        kept = [next(pieces)]
        for piece in pieces:
            kept[-1:] = _lowered(kept[-1]), _lowered(piece)
        if len(kept) == 1:
            return kept[0]
        rate = max(piece.rate for piece in kept)
        return Recording(np.concatenate([piece.at(rate) for piece in kept])[: MAX_SECONDS * rate], rate)


def _lowered(piece: Recording) -> Recording:
    return piece if piece.rate <= JOINED_RATE else Recording(piece.at(JOINED_RATE), JOINED_RATE)


def _within_limit(frames: Iterable["AudioFrame"]) -> Iterator["AudioFrame"]:
    seconds = 0.0
    for frame in frames:
        seconds += frame.samples / frame.sample_rate
        if seconds > MAX_SECONDS + 1e-6:
            raise UnreadableInput(TOO_LONG(seconds=MAX_SECONDS))
        yield frame


def _joined(frames: Iterable["AudioFrame"]) -> Iterator["AudioFrame"]:
    """Frames of one form, joined into longer ones: converting a short frame takes longer than decoding it."""
    import av

    waiting = av.AudioFifo()
    for frame in frames:
        frame.pts = None  # Or the queue refuses the gap that a bad packet leaves.
        waiting.write(frame)
        if waiting.samples >= _JOINED_SAMPLES and (joined := waiting.read()):
            yield joined
    if waiting.samples and (joined := waiting.read()):
        yield joined


def _pieces(frames: Iterable["AudioFrame"]) -> Iterator[Recording]:
    """A piece ends when it is full, or where the rate or the channels change, as they may in joined files."""
    import av

    forms = itertools.groupby(frames, lambda frame: (frame.sample_rate, frame.layout.name, frame.format.name))
    for (rate, _, _), alike in forms:
        to_floats, held = av.AudioResampler("flt", threads=1), bytearray()
        for block in itertools.chain.from_iterable(map(to_floats.resample, _joined(alike))):
            channels = block.layout.nb_channels
            if len(held) > PIECE_BYTES:
                yield _lowered(Recording(np.frombuffer(held, np.float32).reshape(-1, channels), rate))
                held = bytearray()
            held += block.to_ndarray().data
        if held:
            yield Recording(np.frombuffer(held, np.float32).reshape(-1, channels), rate)
