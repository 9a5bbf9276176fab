"""The training voices, multiplied by changes of speed and of vocal tract, and what CAM++ makes of each."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import onnx
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage

from recipes import voice_rooms as rooms
from recipes.people import Part, people
from reguise.arrays import Sound
from reguise.files import replacing
from reguise.models.catalogue import CAMPLUS
from reguise.models.runtime import Network
from reguise.models.speaker_rewriting import rewritten
from reguise.protection.mixture import two_dimensional_pca
from reguise.voice import spectrum
from reguise.voice.spectrum import BANDS, Bands

BORROWED = {"voice/background": 0.0, "voice/phrases": 0.375}
"""The sets that train, with the share of their calibration people that is taken."""
LAST_SET = "voice/digits"
"""It has too few people to spare any. Its mean is an engine's last nuisance direction, left out to calibrate on it."""
SPEEDS = (0.8, 0.86, 0.91, 0.96, 1.0, 1.05, 1.1, 1.17, 1.25)
LESSONS = 11_000
LESSON_FRAMES = 600
CROP_FRAMES = 200
HINT_STEP = 4
HINT_WIDTH = 128

Halves = NDArray[np.float16]
Kept = TypeVar("Kept")


@dataclass(frozen=True)
class Voice:
    person: int
    sound: Sound


@dataclass(frozen=True)
class Take:
    """A voice at one speed, without its pauses: log bands as recorded, and then in each of two rooms."""

    person: int
    speed: float
    versions: Halves


@dataclass(frozen=True)
class Lesson:
    """A stretch of a take through another vocal tract, with CAM++'s output and a digest of its last frames."""

    take: int
    frames: slice
    shifts: NDArray[np.float32]
    embedding: NDArray[np.float32]
    hints: Halves


def kept(path: Path, make: Callable[[], Kept]) -> Kept:
    """Slow steps are kept in the recipe's own working folder."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft, draft.open("wb") as file:
            pickle.dump(make(), file)
    with path.open("rb") as file:
        value: Kept = pickle.load(file)
    return value


def training_voices(data: Path) -> list[Voice]:
    """One person's short files are joined, to about the length of the long ones."""
    everyone = [person for name, share in BORROWED.items() for person in people(data, name, Part.TRAIN, share)]
    voices = []
    for number, person in enumerate(everyone):
        sounds = [rooms.read_sound(file) for file in person.files]
        joined = np.concatenate([sound * (0.05 / sound.std()) for sound in sounds])
        voices += [Voice(number, part) for part in np.array_split(joined, 1 + len(joined) // (15 * spectrum.RATE))]
    return voices


def loud_frames(powers: Bands) -> NDArray[np.bool_]:
    """Where the speech is in a recording that holds nothing else."""
    loudness = 10 * np.log10(powers[:, : spectrum.NARROW_BANDS].sum(axis=1) + 1e-9)
    floor, top = np.percentile(loudness, [3, 99])
    return np.asarray(ndimage.binary_opening(loudness > max(top - 35, floor + 7), np.ones(3)))


def make_takes(voices: list[Voice]) -> list[Take]:
    random, takes = np.random.default_rng(0), []
    for voice in voices:
        for speed in SPEEDS:
            sound = rooms.at_speed(voice.sound, speed)
            heard = [sound, *(rooms.filtered(sound, rooms.reverberation(random)) for _ in range(2))]
            powers = np.stack([spectrum.band_powers(version) for version in heard])
            spoken = ndimage.binary_dilation(loud_frames(powers[0]), iterations=3)
            if spoken.sum() >= CROP_FRAMES:
                takes.append(Take(voice.person, speed, spectrum.log_bands(powers[:, spoken]).astype(np.float16)))
    return takes


def random_shifts(random: Generator) -> NDArray[np.float32]:
    """How far to move each band. The lowest stay, so the formants move and the pitch does not."""
    places = np.arange(BANDS)
    bends = np.cos(np.pi * np.outer(places / BANDS, np.arange(5))) @ (random.normal(size=5) * [1.1, 0.6, 0.5, 0.4, 0.3])
    return np.asarray(bends * np.interp(places, [6, 26, 70, 80], [0, 1, 1, 0]), np.float32)


def shifted(bands: Halves, shifts: NDArray[np.float32]) -> Bands:
    """Interpolated by cosines, which blur nothing."""
    orders = np.arange(BANDS, dtype=np.float32)
    before, after = (np.cos(np.pi / BANDS * np.outer(orders + 0.5 + by, orders)) for by in (0, shifts))
    before[:, 0] /= 2
    return np.asarray(bands.astype(np.float32) @ (before @ after.T * (2 / BANDS)), np.float32)


def some_version(random: Generator) -> int:
    return int(random.choice(3, p=[0.6, 0.2, 0.2]))


def in_a_room(powers: Bands, noises: list[Bands], random: Generator) -> Bands:
    """Adds noise, a microphone's colour and a narrower band to a crop's powers, which is cheaper than to its sound."""
    for chance, decibels in ((0.65, random.uniform(4, 30)), (0.3, random.uniform(15, 40))):
        if random.random() < chance:
            source = noises[random.integers(len(noises))]
            first = random.integers(len(source) - CROP_FRAMES)
            noise = source[first : first + CROP_FRAMES] * _colour(random, 1.0)
            powers = powers + noise * np.float32(_power(powers) / _power(noise) * 10 ** (-decibels / 10))
    powers = powers * _colour(random, 0.6)
    if random.random() < 0.25:
        edge = 59.5 if random.random() < 0.6 else random.uniform(55, 78)
        powers *= (10 ** -np.clip(np.arange(BANDS) - edge, 0, 8)).astype(np.float32)
    return powers


def _colour(random: Generator, size: float) -> NDArray[np.float32]:
    orders = np.arange(1, 9)
    curve = np.cos(np.pi / BANDS * np.outer(np.arange(BANDS), orders)) @ (random.normal(0, size, 8) / orders)
    return np.asarray(np.exp(curve), np.float32)


_UNEMPHASISED = 1 / (0.002 + np.expm1(np.arange(1, BANDS + 1) / 32) ** 2 / 13)


def _power(powers: Bands) -> float:
    """About the power of the sound itself, whose high notes the filter bank emphasised."""
    return float(powers.mean(axis=0) @ _UNEMPHASISED)


def teacher() -> Callable[[Bands], tuple[NDArray[np.float32], Bands]]:
    """CAM++, giving the frames that it pools as well as its output."""
    model = onnx.load_from_string(rewritten(CAMPLUS, CAMPLUS.require().read_bytes()))
    graph = model.graph
    pooled = [node for node in graph.node if node.op_type == "Relu"][-1].output[0]
    graph.node.append(onnx.helper.make_node("Flatten", [pooled], ["pooled"]))
    graph.node.append(onnx.helper.make_node("Concat", [graph.output[0].name, "pooled"], ["both"], axis=1))
    graph.output[0].CopyFrom(onnx.helper.make_tensor_value_info("both", onnx.TensorProto.FLOAT, None))
    network = Network(CAMPLUS.path, 1, model.SerializeToString())

    def teach(bands: Bands) -> tuple[NDArray[np.float32], Bands]:
        embedding, frames = np.split(network((bands - bands.mean(axis=0))[None])[0], [192])
        return embedding.copy(), frames.reshape(512, len(bands) // HINT_STEP, -1).mean(axis=2).T

    return teach


def make_lessons(takes: list[Take]) -> list[Lesson]:
    random, teach = np.random.default_rng(1), teacher()
    stretches = [take.versions.shape[1] // HINT_STEP * HINT_STEP for take in takes]
    some = [teach(takes[n].versions[0, :CROP_FRAMES].astype(np.float32))[1] for n in random.choice(len(takes), 600)]
    centre, axes = two_dimensional_pca(np.concatenate(some, dtype=np.float64), HINT_WIDTH)
    lessons = []
    for number in np.resize(random.permutation(len(takes)), LESSONS).tolist():
        length = min(LESSON_FRAMES, stretches[number])
        start = int(random.integers(stretches[number] - length + 1))
        frames, shifts = slice(start, start + length), random_shifts(random)
        embedding, pooled = teach(shifted(takes[number].versions[0, frames], shifts))
        lessons.append(Lesson(number, frames, shifts, embedding, ((pooled - centre) @ axes).astype(np.float16)))
    return lessons


def voices_in(data: Path, work: Path) -> list[Voice]:
    return kept(work / "voices.pickle", lambda: training_voices(data))


def noises_in(data: Path, work: Path) -> list[Bands]:
    sounds = [voice.sound for voice in voices_in(data, work)]
    return [spectrum.band_powers(noise) for noise in rooms.training_noises(data, sounds, np.random.default_rng(0))]


def takes_in(data: Path, work: Path) -> list[Take]:
    return kept(work / "takes.pickle", lambda: make_takes(voices_in(data, work)))


def lessons_in(data: Path, work: Path) -> list[Lesson]:
    return kept(work / "lessons.pickle", lambda: make_lessons(takes_in(data, work)))
