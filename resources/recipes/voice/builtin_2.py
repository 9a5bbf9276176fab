"""Find the 2DPCA axes of `voice-builtin` 2's network, and join them to version 1's model of the cepstra.

From `resources`, once the network is trained:

    python -m recipes.voice.builtin_2 --data DIR
"""

from pathlib import Path

import click
import numpy as np

from recipes.people import Part, data_option, people
from recipes.voice import rooms
from reguise.arrays import Array
from reguise.capture.recordings import Recording
from reguise.models import parameters
from reguise.protection.mixture import two_dimensional_pca
from reguise.voice.engines.builtin import DESIGNS
from reguise.voice.spectrum import RATE
from reguise.voice.speech import find_speech
from reguise_resources import PARAMETERS

FILE = "voice-builtin-2.npz"
SPEEDS = (0.85, 1.0, 1.15, 1.3)
"""Each makes other people of the same readers."""
SECONDS = 3


def write(data: Path) -> None:
    sounds = [
        rooms.read_sound(each.files[0])[: SECONDS * RATE] for each in people(data, "voice/background", Part.TRAIN)
    ]
    changed = (rooms.at_speed(sound, SPEEDS[(n + turn) % 4]) for n, sound in enumerate(sounds) for turn in (0, 2))
    speeches = (find_speech(Recording(sound, RATE)) for sound in changed)
    rows = np.concatenate([DESIGNS[2].network.embeddings(each.spoken_powers) for each in speeches if each.seconds > 1])
    p, first = DESIGNS[2].p, parameters.arrays("voice-builtin-1.npz")

    def widened(values: Array) -> Array:
        return values @ np.eye(values.shape[-1], p)

    means = widened(first["means"])
    means[-1] = means[-1, 0]
    trained = first | {
        "cepstral_axes": widened(first["cepstral_axes"]),
        "nuisances": widened(first["nuisances"]),
        "means": means,
        # The network is centred already, on far more people than these readers.
        "timbre_centre": np.zeros(rows.shape[1]),
        "timbre_axes": two_dimensional_pca(np.concatenate([rows, -rows]), p)[1],
    }
    np.savez_compressed(PARAMETERS / FILE, allow_pickle=False, **{k: v.astype(np.float32) for k, v in trained.items()})
    parameters.record(FILE)


@click.command(help=__doc__)
@data_option
def main(data: Path) -> None:
    write(data)


if __name__ == "__main__":
    main()
