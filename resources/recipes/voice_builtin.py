"""Train `voice-builtin`'s 2DPCA axes, background model and nuisance directions, after `recipes.voice_timbre`.

From `resources`:

    python -m recipes.voice_builtin --data DIR --work FOLDER
"""

from pathlib import Path

import click
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from sklearn.utils.extmath import randomized_svd

from recipes import voice_lessons as lessons
from recipes.people import Part, data_option, people
from recipes.voice_lessons import CROP_FRAMES, LAST_SET
from reguise.arrays import Array
from reguise.capture.recordings import read_recording
from reguise.engines.voice_builtin import RELEVANCE, P
from reguise.protection.mixture import Mixture, posteriors, two_dimensional_pca
from reguise.protection.prp import PRP
from reguise.voice.cepstra import ORDERS, mel_cepstra
from reguise.voice.parameters import parameters_path
from reguise.voice.spectrum import Bands
from reguise.voice.speech import find_speech
from reguise.voice.timbre import timbres

GAUSSIANS = 96
ROUNDS = 15
SOFTENING = 2.0
"""Widening the Gaussians lets each frame count for several, which steadies short speech."""
ROOM_DIRECTIONS = 5
RIDGE = 2.0
"""Timbres are whitened only along axes that have more than about this many times the mean variance."""
TIMBRE_PLACE = 20.0
"""Every coordinate of the timbres' Gaussian."""


def pairs_of(data: Path, work: Path, random: Generator) -> tuple[list[tuple[Bands, Bands]], NDArray[np.bool_]]:
    """Stretches of speech as recorded and in an invented room, and whether each has the accent of `voice/phrases`."""
    noises, readers = lessons.noises_in(data, work), len(people(data, "voice/background", Part.TRAIN))
    takes = [take for take in lessons.takes_in(data, work) if 0.9 < take.speed <= 1.1]
    pairs = []
    for take in takes:
        start = random.integers(take.versions.shape[1] - CROP_FRAMES + 1)
        versions = np.exp(take.versions[:, start : start + CROP_FRAMES].astype(np.float32))
        pairs.append((versions[0], lessons.in_a_room(versions[lessons.some_version(random)], noises, random)))
    return pairs, np.array([take.person >= readers for take in takes])


def spherical_mixture(frames: Array, random: Generator) -> tuple[Array, Array, Array]:
    """Axes, weights and means, by EM with one shared covariance, which the axes turn into the identity."""
    axes = _whitening(np.cov(frames, rowvar=False))
    weights, means = np.full(GAUSSIANS, 1 / GAUSSIANS), 0.7 * random.choice(frames, GAUSSIANS, replace=False) @ axes
    for _ in range(ROUNDS):
        rows = frames @ axes
        shares = posteriors(Mixture(weights, means, np.eye(ORDERS)[None]).log_joint(rows))
        weights, means = shares.mean(axis=0), shares.T @ rows / shares.sum(axis=0)[:, None]
        turn = _whitening(rows.T @ rows / len(rows) - (means.T * weights) @ means)
        axes, means = axes @ turn, means @ turn
    return axes / np.sqrt(SOFTENING), weights, means / np.sqrt(SOFTENING)


def _whitening(covariance: Array) -> Array:
    variances, axes = np.linalg.eigh(covariance)
    return np.asarray(axes / np.sqrt(variances) @ axes.T)


@click.command(help=__doc__)
@data_option
@click.option("--work", type=click.Path(path_type=Path), required=True, help="Where slow steps are kept.")
def main(data: Path, work: Path) -> None:
    random = np.random.default_rng(0)
    pairs, accented = pairs_of(data, work, random)

    voices = np.array([[timbres(powers).mean(axis=0) for powers in pair] for pair in pairs])
    # The accented speakers are few, so they count three times.
    balanced = np.concatenate(np.repeat(voices, 1 + 2 * accented, axis=0))
    timbre_centre, timbre_axes = two_dimensional_pca(balanced, P)
    timbre_axes /= np.sqrt(np.var(balanced @ timbre_axes, axis=0) * balanced.shape[1] + RIDGE)

    cepstra = np.array([[mel_cepstra(powers) for powers in pair] for pair in pairs])
    cepstral_centre = cepstra.mean(axis=(0, 1, 2))
    cepstra -= cepstral_centre
    cepstral_axes, weights, means = spherical_mixture(cepstra.reshape(-1, ORDERS)[::7], random)

    matcher = PRP(Mixture(weights, means, np.eye(ORDERS)[None]), ORDERS, RELEVANCE).unprotected()

    def displacement(rows: Array) -> Array:
        return np.ravel(np.sqrt(weights)[:, None] * (matcher.adapt(rows @ cepstral_axes) - means))

    moved = np.array([[displacement(rows) for rows in pair] for pair in cepstra])
    rooms = randomized_svd(moved[:, 0] - moved[:, 1], ROOM_DIRECTIONS, random_state=0)[2]
    accent = moved[accented].mean(axis=(0, 1)) - moved[~accented].mean(axis=(0, 1))
    files = [file for person in people(data, LAST_SET, Part.CALIBRATE) for file in person.files]
    speeches = [speech for file in files if (speech := find_speech(read_recording(file))).seconds]
    language = np.mean([displacement(mel_cepstra(s.powers[s.spoken]) - cepstral_centre) for s in speeches], axis=0)
    nuisances = np.vstack([rooms, accent, language]).reshape(-1, GAUSSIANS, ORDERS)
    widened = np.eye(ORDERS, P)

    trained = {
        "cepstral_centre": cepstral_centre,
        "cepstral_axes": cepstral_axes @ widened,
        "timbre_centre": timbre_centre,
        "timbre_axes": timbre_axes,
        # One row in five is a timbre.
        "weights": np.append(0.8 * weights, 0.2),
        "means": np.vstack([means @ widened, np.full(P, TIMBRE_PLACE)]),
        "nuisances": np.pad(nuisances @ widened, ((0, 0), (0, 1), (0, 0))),
    }
    arrays = {name: values.astype(np.float32) for name, values in trained.items()}
    np.savez(parameters_path("voice-builtin", 1), allow_pickle=False, **arrays)


if __name__ == "__main__":
    main()
