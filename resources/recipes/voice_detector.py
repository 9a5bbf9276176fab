"""Train the network that tells speech from pauses, noise, tones and buzzes. From `resources`:

python -m recipes.voice_detector --data DIR --work FOLDER
"""

from pathlib import Path

import click
import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor, nn

from recipes import voice_rooms as rooms
from recipes.face_network import train
from recipes.people import data_option
from recipes.voice_decoys import decoy
from recipes.voice_lessons import Voice, kept, loud_frames, voices_in
from recipes.voice_network import Residual, as_batch, layer, save
from reguise.arrays import Sound
from reguise.voice import spectrum, speech

LENGTH = 4 * spectrum.RATE
EXAMPLES = 9_000
WIDTH = 48
STEPS = 3_500
BATCH = 32

Examples = tuple[NDArray[np.float16], NDArray[np.bool_]]


def example(voices: list[Voice], noises: list[Sound], random: Generator) -> tuple[Sound, NDArray[np.bool_]]:
    """A sound, and which of its frames are speech."""
    kind = random.random()
    if kind < 0.55:
        voice = rooms.stretch_of(voices[random.integers(len(voices))].sound, 2 * LENGTH, random)
        sound = rooms.at_speed(voice, random.choice([0.8, 0.9, 1.0, 1.0, 1.1, 1.25, 1.4]))[:LENGTH]
        labels = loud_frames(spectrum.band_powers(sound))
        if random.random() < 0.5:
            first, last = np.sort(random.integers(len(labels), size=2))
            last = min(last, first + len(labels) * 3 // 4)
            sound[first * spectrum.HOP + spectrum.HOP : last * spectrum.HOP + spectrum.HOP] = 0
            labels[first:last] = False
        if random.random() < 0.15:
            sound = rooms.with_noise(sound, decoy(LENGTH, random), random.uniform(3, 25), random)
    else:
        # The smallest crowd is left out: one can hear words in it.
        steady = [noise for place, noise in enumerate(noises) if place != rooms.SMALLEST_CROWD]
        sound = decoy(LENGTH, random) if kind < 0.92 else steady[random.integers(len(steady))]
        sound = rooms.stretch_of(sound, LENGTH, random)
        labels = np.zeros(len(spectrum.windows(sound, spectrum.WINDOW, spectrum.HOP)), bool)
    if random.random() < 0.1:
        sound = np.clip(sound, *np.percentile(sound, [3, 97]).astype(np.float32))
    if random.random() < 0.25:  # Far from the microphone, the direct sound is lost in the echoes.
        sound = rooms.filtered(sound, rooms.reverberation(random)[1:])
    return rooms.invented_room(noises, random)(sound) if random.random() < 0.65 else sound, labels


def make_examples(data: Path, voices: list[Voice]) -> Examples:
    random = np.random.default_rng(0)
    noises = rooms.training_noises(data, [voice.sound for voice in voices], random)
    inputs, labels = [], []
    for _ in range(EXAMPLES):
        sound, spoken = example(voices, noises, random)
        powers = spectrum.band_powers(speech.levelled(sound)) * np.float32(10 ** random.uniform(-1, 1))
        inputs.append(speech.detector_input(powers).astype(np.float16))
        labels.append(spoken[:: speech.DETECTOR_STEP])
    return np.concatenate(inputs), np.stack(labels)


@click.command(help=__doc__)
@data_option
@click.option("--work", type=click.Path(path_type=Path), required=True, help="Where slow steps are kept.")
def main(data: Path, work: Path) -> None:
    inputs, labels = kept(work / "detector.pickle", lambda: make_examples(data, voices_in(data, work)))
    torch.manual_seed(0)
    torch.set_num_threads(1)
    network = nn.Sequential(
        layer(inputs.shape[1], WIDTH, (1, 3), (1, speech.DETECTOR_STEP)),
        nn.ReLU(),
        *(Residual(WIDTH, (1, 3), (1, 1), reach) for reach in (1, 2, 4, 8, 16)),
        nn.Conv2d(WIDTH, 1, 1),
    ).to(memory_format=torch.channels_last)

    def losses(random: Generator) -> list[Tensor]:
        chosen = random.choice(len(inputs), BATCH)
        with torch.autocast("cpu", torch.bfloat16):
            odds = network(as_batch(inputs[chosen].astype(np.float32)))[:, 0, 0]
        wanted = torch.from_numpy(labels[chosen])
        # Speech heard where nobody speaks at all is the worse mistake.
        weights = torch.where(wanted.any(dim=1, keepdim=True), 1.0, 3.0)
        return [nn.functional.binary_cross_entropy_with_logits(odds.float(), wanted.float(), weights)]

    train(network, losses, STEPS, decay=0.05)
    save(network, inputs[:1].astype(np.float32), speech.DETECTOR)


if __name__ == "__main__":
    main()
