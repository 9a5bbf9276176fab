"""Train the network that hears two people speaking at once, and put it among the parameters. From `resources`:

    python -m recipes.voice.overlap_detector --data DIR --work FOLDER --minutes 21

It hears none of the people who are reported on, and neither the cafe nor the measured room.
"""

from collections import deque
from pathlib import Path

import click
import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage, signal
from torch import Tensor, nn

from recipes import export
from recipes.layers import Flatten, Residual, layer
from recipes.people import Part, data_option, people
from recipes.training import Run, channels_last, train
from recipes.voice import conditions, rooms
from reguise.arrays import Sound
from reguise.capture.recordings import Recording
from reguise.models import parameters
from reguise.voice import overlap
from reguise.voice.spectrum import HOP, RATE, WINDOW, band_powers
from reguise.voice.speech import find_speech
from reguise_resources import PARAMETERS

FRAMES, WIDTH, BATCH = 192, 64, 24
LENGTH = (FRAMES - 1) * HOP + WINDOW
SHARES = {"background": 0.5, "phrases": 0.18, "an4": 0.1, "accented-digits": 0.08, "days": 0.07, "digits": 0.07}
SPEEDS = (0.88, 1.0, 1.16)
FAINT_DECIBELS = (15, 23)
"""A second voice counts in full if it is no further down than the first of these, and not at all from the second."""


def voices(data: Path, name: str) -> list[Sound]:
    """Each person's speech with its pauses left out, as the detector gets it, at each speed."""
    found = []
    for person in people(data, f"voice/{name}", Part.TRAIN if name == "background" else Part.CALIBRATE):
        speeches = [find_speech(Recording(rooms.read_sound(file), RATE)) for file in person.files]
        sound = np.concatenate([each.sound[each.spoken[:, None] * HOP + np.arange(HOP)].ravel() for each in speeches])
        found += [rooms.at_speed(sound, speed) for speed in SPEEDS if len(sound) > LENGTH]
    return found


class Scenes:
    """One voice or two, in an invented room."""

    def __init__(self, data: Path, random: Generator) -> None:
        self._random, self._voices = random, [voices(data, name) for name in SHARES]
        *machines, _, group, crowd = rooms.training_noises(data, self._voices[0], random)
        hums = [conditions.hum(pitch) for pitch in (50, 60, 120)]
        self._noises = [*machines, group, crowd] * 2 + hums + [conditions.music(random) for _ in range(3)]
        self._televisions = [_across_a_room(random) for _ in range(1_000)]

    def example(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The detector's input, and for each of its outputs whether both voices are speaking."""
        random, sound, both = self._random, self._voice(), np.zeros(FRAMES // overlap.STEP)
        if random.random() < 0.55:
            second, decibels = self._voice(), random.uniform(0, 16) if random.random() < 0.7 else random.uniform(0, 30)
            if random.random() < 0.3:
                edge = random.integers(LENGTH)
                second = second * ((np.arange(LENGTH) < edge) == (random.random() < 0.5))
            both = (_speaking(sound) & _speaking(second)) * np.interp(decibels, FAINT_DECIBELS, (1, 0))
            sound = rooms.as_sound(sound + second * 10 ** (-decibels / 20))
        return overlap.detector_input(band_powers(self._recorded(sound))), both.astype(np.float32)

    def _voice(self) -> Sound:
        random = self._random
        source = self._voices[random.choice(len(SHARES), p=list(SHARES.values()))]
        whole = source[random.integers(len(source))]
        sound = whole.take(random.integers(len(whole)) + np.arange(LENGTH + RATE // 4), mode="wrap")
        if (draw := random.random()) < 0.35:
            sound = rooms.filtered(sound, self._televisions[random.integers(len(self._televisions))])
        elif draw < 0.55:
            sound = rooms.filtered(sound, rooms.reverberation(random))
        if random.random() < 0.5:
            sound = rooms.filtered(sound, rooms.colouring(random, 4))
        return rooms.as_sound(sound[-LENGTH:] * (0.05 / sound[-LENGTH:].std()))

    def _recorded(self, sound: Sound) -> Sound:
        random = self._random
        if random.random() < 0.55:
            noise = self._noises[random.integers(len(self._noises))]
            first = random.integers(len(noise) - LENGTH)
            sound = rooms.with_noise(sound, noise[first : first + LENGTH], random.uniform(6, 35), random)
        if random.random() < 0.15:
            sound = rooms.as_sound(signal.lfilter(*signal.butter(3, random.uniform(100, 500), "high", fs=RATE), sound))
        if random.random() < 0.06:
            sound = conditions.clipped(random.uniform(0.005, 0.1))(sound)
        if random.random() < 0.1:
            sound = conditions.coded(sound, "mp3", "mp3", int(random.choice([16_000, 32_000])))[:LENGTH]
        return sound


def _across_a_room(random: Generator) -> Sound:
    """The response of a small loudspeaker, of which more echo than direct sound arrives."""
    response = rooms.reverberation(random)
    response[0] = np.linalg.norm(response[1:]) * 10 ** (random.uniform(-18, 0) / 20)
    thin = signal.lfilter(*signal.butter(2, random.uniform(100, 900), "high", fs=RATE), response)
    return rooms.filtered(rooms.as_sound(thin), rooms.colouring(random, 5))


def _speaking(sound: Sound) -> NDArray[np.bool_]:
    """For each of the detector's outputs, whether a syllable is within 0.1 s of it."""
    powers = np.square(sound[: FRAMES * HOP]).reshape(-1, overlap.STEP * HOP).mean(axis=1)
    return np.asarray(ndimage.maximum_filter1d(powers, 5) > 0.05**2 / 20)


def new_network() -> nn.Module:
    return nn.Sequential(
        layer(1, 16, 5, (1, 2)),
        layer(16, 32, 3, 2),
        Residual(32, 3, (3, 1)),
        nn.MaxPool2d((2, 1)),
        Flatten(),
        layer(32 * overlap.BANDS // 4, WIDTH, 1),
        *(Residual(WIDTH, (1, 3), 1, dilation) for dilation in (1, 2, 4, 6)),
        nn.Conv2d(WIDTH, 1, 1),
    ).to(memory_format=torch.channels_last)


@click.command(help=__doc__)
@data_option
@click.option("--work", type=click.Path(exists=True, file_okay=False, path_type=Path), required=True)
@click.option("--minutes", type=float, required=True, help="For the training, on one core.")
def main(data: Path, work: Path, minutes: float) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    network, random = new_network(), np.random.default_rng(0)
    scenes, made = Scenes(data, random), deque[tuple[NDArray[np.float32], NDArray[np.float32]]](maxlen=8_000)

    def next_loss() -> Tensor:
        # An example costs about as much to make as to learn from, so half of each batch is seen for a second time.
        fresh = [scenes.example() for _ in range(BATCH // 2)]
        made.extend(fresh)
        bands, both = zip(*fresh, *(made[place] for place in random.integers(len(made), size=BATCH // 2)), strict=True)
        odds = network(channels_last(torch.from_numpy(np.concatenate(bands))))[:, 0, 0]
        return nn.functional.binary_cross_entropy_with_logits(odds, torch.from_numpy(np.stack(both)))

    train(Run(work, work / "overlap.pt", minutes), network, next_loss, lambda: "", decay=0.1, rate=5e-3)
    model = export.traced(network, torch.from_numpy(made[0][0]), {3: "frames"})
    export.save_in_halves(model, PARAMETERS / overlap.DETECTOR)
    parameters.record(overlap.DETECTOR)


if __name__ == "__main__":
    main()
