"""Find the directions in CAM++'s output that strangers share: a narrow band, an accent, another language.

From `resources`, with CAM++ installed:

    python -m recipes.voice.neural --data DIR
"""

from collections.abc import Iterable
from pathlib import Path

import click
import numpy as np

from recipes.people import Part, data_option, people
from recipes.voice import rooms
from reguise.arrays import Array, Sound
from reguise.capture.recordings import Recording
from reguise.engines.catalogue import ENGINES
from reguise.models import parameters
from reguise.models.catalogue import CAMPLUS
from reguise.models.prepared import prepared
from reguise.voice.engines.neural import N, NeuralEngine
from reguise.voice.spectrum import RATE
from reguise.voice.speech import find_speech
from reguise_resources import PARAMETERS

FILE = "voice-neural-1.npz"
BORROWED = 0.375
"""The share of the calibration people of `phrases` who give the direction of their accent."""


@click.command(help=__doc__)
@data_option
def main(data: Path) -> None:
    plain = NeuralEngine(ENGINES["voice-neural"], prepared(CAMPLUS), {"nuisances": np.empty((0, N))})

    def mean_of(sounds: Iterable[Sound]) -> Array:
        speeches = (find_speech(Recording(sound, RATE)) for sound in sounds)
        mean: Array = np.mean([plain.describe(speech)[0] for speech in speeches if speech.seconds > 1], axis=0)
        return mean

    read = [rooms.read_sound(person.files[0])[: 4 * RATE] for person in people(data, "voice/background", Part.TRAIN)]
    directions = [mean_of(rooms.through_rate(sound, 8_000) for sound in read) - mean_of(read)]
    accented = people(data, "voice/phrases", Part.TRAIN, BORROWED)
    for group in (accented, people(data, "voice/digits", Part.CALIBRATE)):
        directions.append(mean_of(rooms.read_sound(file) for person in group for file in person.files))
    np.savez(PARAMETERS / FILE, nuisances=np.array(directions, np.float32))
    parameters.record(FILE)


if __name__ == "__main__":
    main()
