"""The figures in docs/liveness.md. It needs the three face models, and takes three minutes.

python benchmarks/liveness.py DATA
"""

import itertools
import sys
from collections import Counter
from pathlib import Path

import common

import cv2

from reguise.engines.catalogue import load_engine
from support.heads import texture_of
from support.liveness_trials import (
    FACES_THE_CAMERA,
    head_outcome,
    passive_outcomes,
    photo_frames,
    turns_seen,
    video_frames,
)

PHOTOS, HEADS, FRAMES = 200, 100, 24


def frontal_textures(engine, folder):
    for person in sorted(folder.iterdir()):
        picture = cv2.imread(str(min(person.iterdir())))
        face = engine.sight(picture).face
        if abs(face.lean) < 0.05:
            yield texture_of(picture, face.landmarks)


def trials(faces):
    engine = load_engine("face-neural")
    for name in ("webcam", "webcam-photo-attacks"):
        yield name, passive_outcomes(engine, sorted((faces / name).glob("*/*")))
    seeded = list(enumerate(itertools.islice(frontal_textures(engine, faces / "lfw"), PHOTOS)))
    yield "photos, by turns counted", Counter(turns_seen(engine, photo_frames(p, seed, FRAMES)) for seed, p in seeded)
    yield "heads", Counter(head_outcome(engine, picture, seed) for seed, picture in seeded[:HEADS])
    turning = video_frames(faces / "clips/head-turn.gif")[FACES_THE_CAMERA:]
    yield "head-turn.gif, by turns counted", Counter([turns_seen(engine, turning)])
    talking = [turns_seen(engine, video_frames(clip)) for clip in faces.glob("clips/talking-*")]
    yield "talking heads, by turns counted", Counter(talking)


if __name__ == "__main__":
    rows = [(name, counts.total(), dict(counts)) for name, counts in trials(Path(sys.argv[1]) / "face")]
    common.print_table(("Trial", "Runs", "Outcomes"), rows)
