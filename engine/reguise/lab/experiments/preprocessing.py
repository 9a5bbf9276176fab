"""Figure 5 of Wang and Plataniotis: from a picture to a vector."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from reguise.capture.pictures import read_frames
from reguise.errors import Cause, NotAcquired, UsageError
from reguise.face import pixels
from reguise.lab.choices import Setup, is_vectors
from reguise.lab.data.folders import name_of, people_in
from reguise.lab.output import pictures
from reguise.lab.output.results import Axis, Chart, Picture, PictureGrid, Result, histogram
from reguise.lab.progress import Progress, tracked

NEEDS_PICTURES = Cause("needs-pictures", "This shows how pictures become vectors, so it needs a folder of pictures.")
NO_FACES = Cause("no-faces-found", "No face was found in the first picture of any of {people} people.")

SHOWN, TRIED = 2, 20


def preprocessing(setup: Setup, progress: Progress) -> Result:
    folder = setup.data
    if not isinstance(folder, Path | None) or is_vectors(folder):
        raise UsageError(NEEDS_PICTURES)
    engine = pictures.pixels_engine()
    people = people_in(folder, engine.modality)
    order = np.random.default_rng(setup.seed).permutation(len(people))[:TRIED]
    steps: dict[str, list[Picture]] = {}
    for person in tracked([people[place] for place in order], progress):
        with suppress(NotAcquired):
            if len(steps) < SHOWN:
                steps[person.name] = pictures.preprocessing(read_frames(person.files[0])[0])
    if not steps:
        raise NotAcquired(NO_FACES(people=len(order)))
    levels = {name: [step.pixels[pixels.MASK][:, 0] for step in row[-2:]] for name, row in steps.items()}
    before, after = next(iter(levels.values()))
    edges = np.linspace(0, 256, 33)
    humps = [histogram("Masked", before, edges, 1), histogram("Equalised", after, edges, 0)]
    return Result(
        f"Each face becomes N = {pixels.LENGTH:,} numbers, with a mean of 0 and a variance of 1.",
        f"The picture is turned and scaled to {pixels.HEIGHT} by {pixels.WIDTH} pixels, with the eyes in fixed places. "
        "A mask takes away the hair and the background, and the histogram is equalised so that the light counts for "
        "less. The paper does not give its mask, so ours is a rounded shape with as many pixels.",
        f"{engine.name} (version {engine.version}) on {name_of(folder, engine.modality)}. Seed: {setup.seed}.",
        [
            PictureGrid("Preprocessing (figure 5)", [*steps.values()]),
            Chart("The first face's grey levels", Axis("Grey level"), Axis("Density"), humps),
        ],
        ("Person", "Step", "Mean grey level", "Standard deviation"),
        [
            (name, step, float(values.mean()), float(values.std()))
            for name, both in levels.items()
            for step, values in zip(("Masked", "Equalised"), both, strict=True)
        ],
    )
