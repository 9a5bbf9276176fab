"""Pack the voice network's training speech into tar files, without its pauses. Run it from `resources`."""

import collections
import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import av
import click
import numpy as np

from recipes.archives import matching_files, write_archive
from recipes.people import Part, data_option, people
from reguise.arrays import Sound
from reguise.voice.spectrum import HOP, RATE

_COMMANDS = r"/(\w{8})_nohash.*wav$"
SOURCES = {
    "cv100": ("omnilingo/rsample-100-cv-corpus-6.1-2020-12-11", r"\.mp3$", 12),
    "cven": ("korliu/whisper", r"\.mp3$", 12),
    "cvdev": ("hys89/myrepo", r"cv-valid-dev/.*mp3$", 12),
    "cvage": ("fsta-fo/voice-age-prediction", r"\.mp3$", 12),
    "cvfa": ("yasaman999/SR", r"\.mp3$", 12),
    "libri": ("zhangrui0712/Voice-Age", r"train-clean-5/(\d+)/(\d+)/.*flac$", 60),
    "sc1": ("Feevicun/audio-classifier-project", _COMMANDS, 20),
    "sc2": ("anshulgupta0803/isolated-speech-commands", _COMMANDS, 20),
    "sc3": ("thegtagamer/PICO-tinyML-benchmark", _COMMANDS, 20),
    "pico": ("Picovoice/speech-to-intent-benchmark", r"speech/clean/.*wav$", 12),
    "fsdd": ("Jakobovski/free-spoken-digit-dataset", r"recordings/\d_(\w+)_\d+.wav$", 90),
}
"""Each set's repository on GitHub, its files with the speaker as the pattern's groups, and the seconds kept of each."""


def decoded(content: bytes) -> Sound:
    with av.open(io.BytesIO(content), "r") as file:
        queue, resampler = av.AudioFifo(), av.AudioResampler("flt", "mono", RATE)
        for frame in file.decode(audio=0):
            frame.pts = None
            queue.write(frame)
        frames = resampler.resample(queue.read()) + resampler.resample(None)
        return np.concatenate([frame.to_ndarray()[0] for frame in frames], dtype=np.float32)


def without_pauses(sound: Sound) -> Sound:
    """The loud runs with 50 ms around each, at a standard level. Nothing, where no part stands out."""
    frames = sound[: len(sound) // HOP * HOP].reshape(-1, HOP)
    levels = 10 * np.log10(np.diff(frames).var(1) / 2 + frames.var(1) / 2 + 1e-12)
    quiet, loud = np.percentile(levels, [5, 97])
    if loud - quiet < 10 or loud < -62:
        return sound[:0]
    voiced = np.convolve(levels > max(loud - 30, quiet + min(9, 0.35 * (loud - quiet))), np.ones(5), "same") > 2.5
    speech = frames[np.convolve(voiced, np.ones(11), "same") > 0].ravel()
    return speech * np.float32(0.06 / speech.std()) if len(speech) else speech


def encoded(sound: Sound) -> bytes:
    content = io.BytesIO()
    with av.open(content, "w", "ogg") as file:
        options = {"compression_level": "0", "frame_duration": "60"}
        stream = file.add_stream("libopus", rate=RATE, layout="mono", options=options)
        stream.bit_rate = 22_000
        frame = av.AudioFrame.from_ndarray(sound.clip(-1, 1)[None].astype(np.float32), format="flt", layout="mono")
        frame.sample_rate = RATE
        file.mux(stream.encode(frame) + stream.encode(None))
    return content.getvalue()


def streams(source: str, files: Iterable[tuple[str, bytes]], seconds: int) -> Iterator[tuple[str, bytes]]:
    """Each speaker's files joined into one stream, of 2 seconds at least and `seconds` at most."""
    speakers = collections.defaultdict(list)
    for speaker, content in files:
        speakers[speaker].append(content)
    for speaker, contents in speakers.items():
        sound: Sound = np.empty(0, np.float32)
        while contents and len(sound) < seconds * RATE:
            with suppress(av.FFmpegError, ValueError, IndexError):  # The sets hold a few damaged and empty files.
                sound = np.concatenate([sound, without_pauses(decoded(contents.pop(0)))])
        if len(sound) >= 2 * RATE:
            yield f"{source}/{speaker}.opus", encoded(sound[: seconds * RATE])


@click.command(help=__doc__)
@data_option
@click.option("--clones", type=Path, required=True, help="The folder with a clone of each source, as OWNER/NAME.")
@click.option("--out", type=Path, required=True)
def main(data: Path, clones: Path, out: Path) -> None:
    readers = people(data, "voice/background", Part.TRAIN)
    readings = ((person.name, path.read_bytes()) for person in readers for path in person.files)
    write_archive(out / "voice-background.tar", streams("background", readings, 30))
    for source, (repository, pattern, seconds) in SOURCES.items():
        files = matching_files(clones / repository, pattern)
        write_archive(out / f"voice-{source}.tar", streams(source, files, seconds))


if __name__ == "__main__":
    main()
