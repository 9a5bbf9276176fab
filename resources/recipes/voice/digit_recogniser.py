"""Train the network that hears digits, and put it among the parameters. From `resources`:

python -m recipes.voice.digit_recogniser --data DIR --repositories FOLDER --work FOLDER --minutes 7

It needs `espeak-ng`. FOLDER holds a clone of each of `digit_data.REPOSITORIES`, as OWNER/NAME.
"""

import pickle
from collections import deque
from pathlib import Path

import click
import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import signal
from torch import Tensor, nn

from recipes import export
from recipes.layers import Flatten, Residual, layer
from recipes.people import data_option
from recipes.training import Run, channels_last, train
from recipes.voice.digit_data import Source, gather
from reguise.models import parameters
from reguise.voice.live import digits
from reguise.voice.live.digits import OTHER_WORD, PLACES
from reguise.voice.spectrum import BAND_HERTZ, BANDS, Bands
from reguise_resources import PARAMETERS

FRAMES = 192
WIDTH = 96
BATCH = 24
SHARES = {"voice/an4": 0.33, "voice/accented-digits": 0.27, "single words": 0.3, "synthesised": 0.1}
UNLABELLED = -100

_CURVES = np.cos(np.pi / BANDS * np.outer(np.arange(BANDS), np.arange(1, 9))) / np.arange(1, 9)


def phrase(source: Source, random: Generator) -> tuple[Bands, NDArray[np.int64]]:
    """A word or a few, at another pace and through another vocal tract, with each frame's place and label."""
    speakers = source[random.integers(len(source))]
    cues = speakers[random.integers(len(speakers))]
    recording, words = cues[random.integers(len(cues))]
    words = words[: random.choice([1, 1, 2, 3, 4])]
    first, last = words[0].first, min(words[-1].last, len(recording))
    labels = np.tile([0, UNLABELLED], (last - first, 1))
    for word in words:
        labels[word.first - first : word.last - first] = 1, word.label
        labels[(word.first + word.last) // 2 - first : word.last - first, 0] = 2
    paces = np.exp(np.interp(np.linspace(0, 4, last - first), range(5), random.normal(0.0, 0.25, 5)))
    ends = np.cumsum(paces * random.uniform(0.8, 1.2))
    frames = np.searchsorted(ends, np.arange(int(ends[-1])))
    scale = np.exp(random.normal(0.02, 0.09) + _CURVES[:, :3] @ random.normal(0, 0.025, 3))
    places = np.interp(BAND_HERTZ / scale, BAND_HERTZ, np.arange(BANDS) * (1 - 1e-6))
    lower, share = places.astype(int), (places % 1).astype(np.float32)
    powers = recording[first + frames]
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
    if random.random() < 0.4:  # Echoes, as a decay of each band's power.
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


def new_network() -> nn.Module:
    return nn.Sequential(
        layer(1, 16, 5, 2),
        layer(16, 32, 3, 2),
        Residual(32, 3, (3, 1)),
        nn.MaxPool2d((2, 1)),
        Flatten(),
        layer(32 * BANDS // 16, WIDTH, 1),
        *(Residual(WIDTH, (1, 3), 1, dilation) for dilation in (1, 2, 4, 1, 3)),
        nn.Conv2d(WIDTH, len(PLACES) + OTHER_WORD + 1, 1),
    ).to(memory_format=torch.channels_last)


@click.command(help=__doc__)
@data_option
@click.option("--repositories", type=click.Path(exists=True, file_okay=False, path_type=Path), required=True)
@click.option("--work", type=click.Path(exists=True, file_okay=False, path_type=Path), required=True)
@click.option("--minutes", type=float, required=True, help="For the training, on one core.")
def main(data: Path, repositories: Path, work: Path, minutes: float) -> None:
    if not (gathered := work / "digits.pickle").exists():
        gathered.write_bytes(pickle.dumps(gather(data, repositories)))
    sources, noises = pickle.loads(gathered.read_bytes())
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    network, random = new_network(), np.random.default_rng(0)
    made = deque[tuple[Bands, NDArray[np.int64]]](maxlen=4_000)

    def next_loss() -> Tensor:
        # An example costs about as much to make as to learn from, so half of each batch is seen for a second time.
        fresh = [example([sources[name] for name in SHARES], noises, random) for _ in range(BATCH // 2)]
        made.extend(fresh)
        examples = [*fresh, *(made[place] for place in random.integers(len(made), size=BATCH // 2))]
        labels = torch.from_numpy(np.stack([marks for _, marks in examples]))
        outputs = network(channels_last(torch.from_numpy(np.concatenate([bands for bands, _ in examples]))))[:, :, 0]
        places = nn.functional.cross_entropy(outputs[:, : len(PLACES)], labels[..., 0])
        return places + nn.functional.cross_entropy(outputs[:, len(PLACES) :], labels[..., 1], label_smoothing=0.05)

    train(Run(work, work / "digits.pt", minutes), network, next_loss, lambda: "", decay=0.1, rate=5e-3)
    model = export.traced(network, torch.from_numpy(made[0][0]), {3: "frames"})
    export.save_in_halves(model, PARAMETERS / digits.RECOGNISER)
    parameters.record(digits.RECOGNISER)


if __name__ == "__main__":
    main()
