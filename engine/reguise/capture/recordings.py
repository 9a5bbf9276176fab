"""Sound, from a file or from memory, as one channel at a known rate."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from reguise.arrays import Sound
from reguise.capture.opening import container, media_file
from reguise.errors import UnreadableInput

MAX_SECONDS = 300
RATES = range(8_000, 384_001)


@dataclass(frozen=True, init=False)
class Recording:
    """`samples` are floats in [-1, 1] or signed integers, with a column for each channel if there are several.

    The loudest channel is kept: an average would halve a voice beside a silent channel, or cancel it.
    """

    samples: Sound
    rate: int

    def __init__(self, samples: ArrayLike, rate: int) -> None:
        given = np.asarray(samples)
        if given.dtype.kind not in "fi" or given.ndim not in (1, 2):
            raise UnreadableInput(f"Sound must be floats or signed integers; got {given.dtype} {given.shape}.")
        if rate not in RATES:
            raise UnreadableInput(f"The sample rate must be from 8,000 to 384,000 Hz; got {rate}.")
        if len(given) > MAX_SECONDS * rate:
            raise UnreadableInput(f"The recording is longer than {MAX_SECONDS} seconds. Use a shorter one.")
        sound = given.astype(np.float32)
        if given.dtype.kind == "i":
            sound /= -float(np.iinfo(given.dtype).min)
        if not np.isfinite(sound).all():
            raise UnreadableInput("The sound holds invalid samples. Check the microphone and its permission.")
        if sound.ndim == 2:
            sound = np.ascontiguousarray(sound[:, np.argmax(np.einsum("ij,ij->j", sound, sound))])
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

        frame = av.AudioFrame.from_ndarray(self.samples[None], format="flt", layout="mono")
        frame.sample_rate = self.rate
        resampler = av.AudioResampler("flt", "mono", rate, threads=1)  # Any more linger until garbage collection.
        blocks = [block.to_ndarray()[0] for block in resampler.resample(frame) + resampler.resample(None)]
        return np.concatenate([self.samples[:0], *blocks], dtype=np.float32)


def read_recording(path: Path) -> Recording:
    """The first sound track of any file that FFmpeg reads."""
    import av

    with media_file(path, "a sound recording") as file, container(file) as media:
        track = media.streams.audio[0]
        to_floats = av.AudioResampler("flt", threads=1)
        blocks, length = [], 0
        for frame in media.decode(track):
            blocks += [block.to_ndarray().reshape(block.samples, -1) for block in to_floats.resample(frame)]
            length += frame.samples
            if length > MAX_SECONDS * track.rate:
                break
        try:
            return Recording(np.concatenate(blocks), track.rate)
        except UnreadableInput as error:
            raise UnreadableInput(f"{path}: {error}") from error
