"""Average SFace's descriptions over LFW's training people, a photo of each. From `resources`:

python -m recipes.face.centre --data DIR
"""

from pathlib import Path

import click
import numpy as np

from recipes.people import Part, data_option, people
from reguise.capture.pictures import read_frames
from reguise.face.detector import Detector
from reguise.face.embedding import Embedding
from reguise.face.engines.neural import CENTRE
from reguise.face.quality import Sighting
from reguise.models import parameters
from reguise.models.catalogue import SFACE, YUNET
from reguise.models.prepared import prepared
from reguise_resources import PARAMETERS


@click.command(help=__doc__)
@data_option
def main(data: Path) -> None:
    find, describe, descriptions = Detector(prepared(YUNET)), Embedding(prepared(SFACE)), []
    for person in people(data, "face/lfw", Part.TRAIN):
        (frame,) = read_frames(person.files[0])
        if faces := find(frame, thorough=False):
            descriptions.append(describe(Sighting.among(faces, frame).crop))
    np.save(PARAMETERS / CENTRE, np.mean(descriptions, axis=0))
    parameters.record(CENTRE)
    click.echo(f"{CENTRE} is the mean of {len(descriptions):,} people.")


if __name__ == "__main__":
    main()
