"""Train the network that hears digits. It needs `espeak-ng` and PocketSphinx. From `resources`:

python -m recipes.voice.digit_recogniser --data DIR --words FOLDER --work FOLDER

`--words` holds files of Speech Commands and Free Spoken Digits. Of AN4 and the accented digits, only the calibration
people are used.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import signal
from torch import Tensor, nn

from recipes import voice_rooms as rooms
from recipes.face_network import train
from recipes.people import Part, data_option, people
from recipes.voice import digit_data
from recipes.voice.digit_data import Span, Utterance
from recipes.voice_decoys import decoy
from recipes.voice_lessons import kept
from recipes.voice_network import Residual, as_batch, layer, save
from reguise.voice import digits, spectrum
from reguise.voice.digits import OTHER_WORD, PLACES
from reguise.voice.spectrum import BANDS, Bands

FRAMES = 224
WIDTH = 96
STEPS = 2_800
BATCH = 32
SYNTHETIC_WORDS = 900
SHARES = {"voice/an4": 0.24, "voice/accented-digits": 0.26, "single words": 0.36, "synthesised": 0.14}
UNLABELLED = -100

_MELS = np.linspace(np.log1p(20 / 700), np.log1p(spectrum.RATE / 2 / 700), BANDS + 2)[1:-1]
_HERTZ = 700 * np.expm1(_MELS)
_CURVES = np.cos(np.pi / BANDS * np.outer(np.arange(BANDS), np.arange(1, 9))) / np.arange(1, 9)


@dataclass(frozen=True)
class Cue:
    """One word, with the recording and the words that follow it."""

    person: str
    powers: Bands
    words: list[Span]


Source = list[list[list[Cue]]]
"""By label and then by person, so that no digit and no speaker is favoured."""


def arranged(utterances: Iterable[Utterance]) -> Source:
    cues: dict[int, dict[str, list[Cue]]] = {}
    for utterance in utterances:
        powers = spectrum.band_powers(utterance.sound)
        for place, word in enumerate(utterance.words):
            cue = Cue(utterance.person, powers, utterance.words[place:])
            cues.setdefault(word.label, {}).setdefault(cue.person, []).append(cue)
    return [list(by_person.values()) for by_person in cues.values()]


def gather(data: Path, words: Path) -> tuple[dict[str, Source], list[Bands]]:
    """The words by source, and the noises."""
    sources = {name: arranged(digit_data.aligned(data, name, Part.CALIBRATE)) for name in digit_data.SETS}
    sources["single words"] = arranged(digit_data.single_words(words))
    sources["synthesised"] = arranged(digit_data.synthesised(SYNTHETIC_WORDS))
    random = np.random.default_rng(0)
    talk = [rooms.read_sound(person.files[0]) for person in people(data, "voice/background", Part.TRAIN)[:30]]
    decoys = np.concatenate([sound / sound.std() for sound in (decoy(3 * spectrum.RATE, random) for _ in range(60))])
    noises = [*rooms.training_noises(data, talk, random), decoys]
    return sources, [spectrum.band_powers(noise) for noise in noises]


def phrase(source: Source, random: Generator) -> tuple[Bands, NDArray[np.int64]]:
    """A word or a few, at another pace and through another vocal tract, with each frame's place and label."""
    speakers = source[random.integers(len(source))]
    cues = speakers[random.integers(len(speakers))]
    cue = cues[random.integers(len(cues))]
    words = cue.words[: random.choice([1, 1, 2, 3])]
    first, last = words[0].first, min(words[-1].last, len(cue.powers))
    labels = np.tile([0, UNLABELLED], (last - first, 1))
    for word in words:
        labels[word.first - first : word.last - first] = 1, word.label
        labels[(word.first + word.last) // 2 - first : word.last - first, 0] = 2
    paces = np.exp(np.interp(np.linspace(0, 4, last - first), range(5), random.normal(0.08, 0.25, 5)))
    ends = np.cumsum(paces * random.uniform(0.8, 1.2))
    frames = np.searchsorted(ends, np.arange(int(ends[-1])))
    scale = np.exp(random.normal(0.02, 0.09) + _CURVES[:, :3] @ random.normal(0, 0.025, 3))
    places = np.interp(_HERTZ / scale, _HERTZ, np.arange(BANDS) * (1 - 1e-6))
    lower, share = places.astype(int), (places % 1).astype(np.float32)
    powers = cue.powers[first + frames]
    powers = (powers[:, lower] * (1 - share) + powers[:, lower + 1] * share) * colour(random, 0.7)
    return powers * np.float32(10 ** random.uniform(-0.6, 0.6) / level(powers)), labels[frames]


def level(powers: Bands) -> float:
    return float((powers @ digits.TILT).mean()) + 1e-20


def colour(random: Generator, size: float) -> NDArray[np.float32]:
    return np.asarray(np.exp(_CURVES @ random.normal(0, size, 8)), np.float32)


def example(sources: list[Source], noises: list[Bands], random: Generator) -> tuple[Bands, NDArray[np.int64]]:
    powers, labels = np.zeros((4 * FRAMES, BANDS), np.float32), np.tile([0, UNLABELLED], (4 * FRAMES, 1))
    at = int(random.integers(70)) if random.random() < 0.96 else 2 * FRAMES
    longest_pause = random.choice([3, 15, 50])
    while at < FRAMES + 20:
        said, marks = phrase(sources[random.choice(len(sources), p=list(SHARES.values()))], random)
        said, marks = said[: 2 * FRAMES], marks[: 2 * FRAMES]
        powers[at : at + len(said)] += said
        labels[at : at + len(said)] = marks
        at += len(said) + int(random.integers(-2, longest_pause))
    powers, labels = powers[20 : 20 + FRAMES], labels[20 : 20 + FRAMES]
    if random.random() < 0.35:  # Echoes, as a decay of each band's power.
        decay = 1e-6 ** (0.01 / random.uniform(0.15, 0.9))
        tail = signal.lfilter([0, 0, 1 - decay], [1, -decay], powers, axis=0) * (
            0.2 + 1.6 * random.random(powers.shape)
        )
        powers = powers + np.float32(10 ** random.uniform(-1.3, 0.5)) * tail.astype(np.float32)
    for chance, decibels in ((0.6, random.uniform(6, 30)), (0.8, random.uniform(22, 55))):
        if random.random() < chance:
            source = noises[random.integers(len(noises))]
            first = random.integers(len(source) - FRAMES)
            noise = source[first : first + FRAMES] * colour(random, 1.0)
            powers = powers + noise * np.float32(10 ** (-decibels / 10) / level(noise))
    if random.random() < 0.25:
        powers *= (10 ** -np.clip(np.arange(BANDS) - random.uniform(55, 72), 0, 8)).astype(np.float32)
    bands = digits.recogniser_input(powers)
    for _ in range(2):
        low, start = random.integers(BANDS // 2), random.integers(FRAMES)
        bands[..., low : low + random.integers(5), :] = bands.mean()
        bands[..., start : start + random.integers(6)] = bands.mean()
    return bands, labels[digits.STEP // 2 :: digits.STEP]


class Flatten(nn.Module):
    """The bands become channels."""

    def forward(self, x: Tensor) -> Tensor:
        return x.flatten(1, 2).unsqueeze(2)


def new_network() -> nn.Module:
    return nn.Sequential(
        layer(1, 16, (5, 5), (2, 2)),
        nn.ReLU(),
        layer(16, 32, (3, 3), (2, 2)),
        nn.ReLU(),
        Residual(32, (3, 3), (3, 1)),
        nn.MaxPool2d((2, 1)),
        Flatten(),
        layer(32 * BANDS // 16, WIDTH, (1, 1)),
        nn.ReLU(),
        *(Residual(WIDTH, (1, 3), (1, 1), reach) for reach in (1, 2, 4, 1, 3)),
        nn.Conv2d(WIDTH, len(PLACES) + OTHER_WORD + 1, 1),
    ).to(memory_format=torch.channels_last)


@click.command(help=__doc__)
@data_option
@click.option("--words", type=click.Path(exists=True, file_okay=False, path_type=Path), required=True)
@click.option("--work", type=click.Path(path_type=Path), required=True, help="Where slow steps are kept.")
def main(data: Path, words: Path, work: Path) -> None:
    sources, noises = kept(work / "digits.pickle", lambda: gather(data, words))
    torch.manual_seed(0)
    torch.set_num_threads(1)
    network, made = new_network(), deque[tuple[Bands, NDArray[np.int64]]](maxlen=4_000)

    def losses(random: Generator) -> list[Tensor]:
        # An example costs more to make than to learn from, so half of each batch is seen for a second time.
        fresh = [example([sources[name] for name in SHARES], noises, random) for _ in range(BATCH // 2)]
        made.extend(fresh)
        examples = [*fresh, *(made[place] for place in random.integers(len(made), size=BATCH // 2))]
        labels = torch.from_numpy(np.stack([marks for _, marks in examples]))
        with torch.autocast("cpu", torch.bfloat16):
            outputs = network(as_batch(np.concatenate([bands for bands, _ in examples])))[:, :, 0].float()
        return [
            nn.functional.cross_entropy(outputs[:, : len(PLACES)], labels[..., 0]),
            nn.functional.cross_entropy(outputs[:, len(PLACES) :], labels[..., 1], label_smoothing=0.05),
        ]

    train(network, losses, STEPS, decay=0.1, checkpoint=work / "digits.pt")
    save(network, digits.recogniser_input(noises[0][:FRAMES]), digits.RECOGNISER)


if __name__ == "__main__":
    main()
