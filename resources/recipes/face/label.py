"""Store SFace's description of packed faces, aligned and grey. Run it from `resources`, with the models installed."""

from pathlib import Path

import click
import numpy as np

from recipes.archives import read_archives
from recipes.face.pack import decoded
from reguise.face.detector import Detector
from reguise.face.geometry import CROP, LAYOUT, Face, aligned, grey
from reguise.models.catalogue import SFACE, YUNET
from reguise.models.prepared import prepared

FILE = "face-labels.npz"
MOST_FACES = {"face-celeba.tar": 60_000, "face-aaf.tar": 13_200, "face-fairface.tar": 20_000, "wide-lfw.tar": 6000}
REPEATING = ("celeba/", "lfw/")
"""The sets that have several photos of a person."""
MAX_YAW_RATIO = 0.5


@click.command(help=__doc__)
@click.option("--packs", type=Path, required=True)
@click.option("--faces", default=100_000, show_default=True, help="How many to look at. Each takes 10 to 20 ms.")
def main(packs: Path, faces: int) -> None:
    members = [member for pack, count in MOST_FACES.items() for member in read_archives(packs, pack)[:count]]
    yunet, sface, crops, descriptions, repeated = Detector(prepared(YUNET)), prepared(SFACE), [], [], []
    for number in np.random.default_rng(0).permutation(len(members))[:faces]:
        name, content = members[number]
        picture = decoded(content)
        face = yunet.follow(picture, Face.around(LAYOUT + (len(picture) - CROP) / 2))
        if face and abs(face.yaw_ratio) <= MAX_YAW_RATIO:
            crops.append(grey(aligned(picture, face)))
            descriptions.append(sface(np.tile(crops[-1].astype(np.float32), (1, 3, 1, 1)))[0])
            repeated.append(name.startswith(REPEATING))
    np.savez(packs / FILE, crops=crops, descriptions=descriptions, repeated=repeated)


if __name__ == "__main__":
    main()
