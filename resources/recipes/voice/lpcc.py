"""Train `voice-lpcc`'s 2DPCA axes and its background model of 20 Gaussians. From `resources`:

python -m recipes.voice.lpcc --data DIR
"""

from pathlib import Path

import click
import numpy as np
from sklearn.mixture import GaussianMixture

from recipes.people import Part, data_option, people
from reguise.capture.recordings import read_recording
from reguise.models import parameters
from reguise.protection.mixture import two_dimensional_pca
from reguise.voice.lpcc import ORDER, lpcc
from reguise.voice.speech import find_speech
from reguise_resources import PARAMETERS

FILE = "voice-lpcc-1.npz"
GAUSSIANS = 20


@click.command(help=__doc__)
@data_option
def main(data: Path) -> None:
    files = [file for person in people(data, "voice/background", Part.TRAIN) for file in person.files]
    pieces = [piece for file in files for piece in find_speech(read_recording(file)).pieces() if piece.seconds]
    # Neighbouring frames overlap, so a third of them says as much.
    frames = np.concatenate([lpcc(piece)[::3] for piece in pieces])
    _, axes = two_dimensional_pca(frames, ORDER)
    mixture = GaussianMixture(GAUSSIANS, covariance_type="diag", random_state=0).fit(frames @ axes)
    trained = {"axes": axes, "weights": mixture.weights_, "means": mixture.means_, "variances": mixture.covariances_}
    np.savez(PARAMETERS / FILE, **trained)
    parameters.record(FILE)


if __name__ == "__main__":
    main()
