"""Store CAM++'s description of pieces of the packed speech. Run it from `resources`, with the model installed."""

from pathlib import Path

import click
import numpy as np

from recipes.archives import read_archives
from recipes.voice.pack import decoded
from recipes.voice.rooms import at_speed
from reguise.models.catalogue import CAMPLUS
from reguise.models.prepared import prepared
from reguise.voice.spectrum import band_powers

FILE = "voice-labels.npz"
USUAL_FRAMES, MOST_FRAMES = 350, 450
PIECES_PER_SPEAKER = 5
SPEEDS = (0.875, 0.925, 1.0, 1.075, 1.15)
"""Each recording is heard at one of these, which makes another person of its speaker."""


@click.command(help=__doc__)
@click.option("--packs", type=Path, required=True)
@click.option("--seed", default=0)
def main(packs: Path, seed: int) -> None:
    campplus, rng, pieces, descriptions = prepared(CAMPLUS), np.random.default_rng(seed), [], []
    for _, content in read_archives(packs, "voice-*.tar"):
        stream = band_powers(at_speed(decoded(content), rng.choice(SPEEDS)))
        for piece in np.array_split(stream, max(1, len(stream) // USUAL_FRAMES))[:PIECES_PER_SPEAKER]:
            powers = piece[:MOST_FRAMES]
            logs = np.log(powers / powers.mean() + 1e-6)
            pieces.append(logs.astype(np.float16))
            descriptions.append(campplus((logs - logs.mean(axis=0))[None])[0])
    lengths = [len(piece) for piece in pieces]
    np.savez(packs / FILE, logs=np.concatenate(pieces), lengths=lengths, descriptions=descriptions)


if __name__ == "__main__":
    main()
