"""The face figures in docs/liveness.md. One round of everything takes about five minutes for an engine.

python benchmarks/face_liveness.py DATA [--engine NAME] [--version N] [--only PART]... [--rounds N]

The clock is simulated, so the machine's speed changes only the milliseconds.

The filmed head is one person of VidTIMIT, replayed in 14 habits such as overshooting the front or a mirrored camera. An
attempt in which the head turns right round takes 12 s. The photos are of 8 people of Pointing'04. The manual's figures
for `face-builtin` are version 2's.
"""

import argparse
import itertools
import random
import statistics
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import common

import cv2

from reguise import Station
from reguise.engines.base import CaptureOptions, Purpose
from reguise.engines.catalogue import load_engine
from reguise.errors import NotAcquired
from reguise.face.live.antispoof import AntiSpoof
from reguise.face.live.challenge import ODDS
from reguise.models.catalogue import MINIFASNET
from support import liveness_trials as trials
from support.filmed import HABITS, FilmedVisitor, films
from support.heads import Neck
from support.liveness_trials import VIEW_DEGREES, Sitting, someone, trial
from support.surfaces import texture_of

CONDITIONS = {"10 frames a second": (10, False), "30": (30, False), "10, dim": (10, True), "30, dim": (30, True)}
FIRST_SEED = 1_000
"""The limits were chosen on seeds below this."""


def sittings(faces):
    return (Sitting(folder, number) for folder in sorted((faces / "poses").iterdir()) for number in (1, 2))


def in_dim_light(scene):
    return lambda yaw, pitch, at: trials.dimmed(scene(yaw, pitch, at), round(30 * at))


def visitors(faces, engine, rounds):
    results, seeds = {name: [] for name in CONDITIONS}, itertools.count(FIRST_SEED)
    antispoof = AntiSpoof() if MINIFASNET.installed else None
    for sitting in sittings(faces):
        for name, (rate, dim) in [*CONDITIONS.items()] * rounds:
            scene = trials.unsteady(sitting, seed := next(seeds))
            scene = in_dim_light(scene) if dim else scene
            results[name].append(trial(engine, scene, someone(seed), seed, rate, antispoof=antispoof))
    results["All"] = [*itertools.chain(*results.values())]
    header = "Visitors", "Outcomes", "Retried", "Median seconds", "ms a frame", "ms for the last"
    common.print_table(header, [(name, *summary(each)) for name, each in results.items()])


def filmed(faces, engine, rounds):
    """Whole attempts at a station. Each person enrols live in one sitting, and comes back in the next."""
    outcomes, seconds = defaultdict(Counter), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        station = Station.init(Path(folder, "station"), passphrase="a long passphrase")
        station.config("learn", "off")
        for person in sorted((faces / "moving").iterdir()):
            for (first, second), name in itertools.product(itertools.permutations(films(person), 2), HABITS):
                visitor = FilmedVisitor(first, HABITS[name], name)
                station.enroll("Ada", "face", visitor.live(), engine=engine.name, replace=station.knows("Ada"))
                outcomes["enrolments"]["accepted"] += 1
                seconds["enrolments"].append(visitor.now)
                for number in range(2 * rounds):
                    visitor = FilmedVisitor(second, HABITS[name], f"{name} {len(seconds[name])} {number}")
                    attempt = station.verify("Ada", "face", visitor.live())
                    station.unlock("Ada")
                    for row in (name, "All"):
                        outcomes[row][attempt.cause or "accepted"] += 1
                        seconds[row].append(visitor.now)
    rows = [(name, dict(counts), statistics.median(seconds[name])) for name, counts in sorted(outcomes.items())]
    common.print_table(("Filmed habit", "Outcomes", "Median seconds"), rows)


def summary(results):
    looked_at = [seconds for result in results for seconds in result.work if seconds > 0.001]
    return (
        dict(Counter(result.outcome for result in results)),
        sum(result.retried for result in results),
        statistics.median(result.seconds for result in results),
        1000 * statistics.median(looked_at),
        1000 * statistics.median(result.work[-1] for result in results),
    )


def portraits(faces, engine):
    for person in sorted((faces / "lfw").iterdir()):
        picture = cv2.imread(str(min(person.iterdir())))
        try:
            face = engine.sight(picture).face
        except NotAcquired:
            continue
        if abs(face.yaw_ratio) < 0.1:
            yield texture_of(picture, face.landmarks)


def photos(faces, engine, rounds):
    """An attacker who watches the prompts, and tilts a flat or bent print to suit them, slowly or at once."""
    outcomes = Counter()
    for seed, picture in enumerate(itertools.islice(portraits(faces, engine), 20 * rounds), FIRST_SEED):
        hand = Neck(40, travel=random.Random(seed).choice([0.2, 0.6]))
        outcomes[trial(engine, trials.held_photo(picture, seed), hand, seed, rate=8).outcome] += 1
    common.print_table(("Attack", "Outcomes"), [("A print, tilted as asked", dict(outcomes))])


def swaps(faces, engine, rounds):
    outcomes = {"Photos of each pose, swapped": Counter(), "A photo, then a stranger": Counter()}
    everyone = list(sittings(faces))[::2]
    pairs = list(zip(everyone, everyone[1:] + everyone[:1], strict=True)) * rounds
    for seed, (owner, stranger) in enumerate(pairs, FIRST_SEED):

        def slides(yaw, pitch, _, owner=owner):
            return owner(*(VIEW_DEGREES * round(degrees / VIEW_DEGREES) for degrees in (yaw, pitch)))

        def stand_in(yaw, pitch, _, owner=owner, stranger=stranger):
            """The owner's photo is back whenever the head faces the front."""
            return stranger(yaw, pitch) if max(abs(yaw), abs(pitch)) > 3 else owner(0, 0)

        necks = Neck(random.Random(seed).choice([15, 30]), travel=0.01), Neck(30)
        for counts, scene, neck in zip(outcomes.values(), (slides, stand_in), necks, strict=True):
            counts[trial(engine, trials.unsteady(scene, seed), neck, seed, rate=8).outcome] += 1
    common.print_table(("Attack", "Outcomes"), [(name, dict(counts)) for name, counts in outcomes.items()])


def clips(_faces, _engine, rounds):
    """From poses alone, as though each clip had depth."""
    draws, chances = range(2_000 * rounds), {}
    for name, clip in (trials.CLIPS | {"moves aslant": trials.aslant}).items():
        chances[name] = statistics.fmean(trials.answers(clip, random.Random(seed), rate=8) for seed in draws)
    chances["any clip, at most"] = 1 / ODDS
    common.print_table(("A clip that", "Passes"), [(name, f"{chance:.2%}") for name, chance in chances.items()])


def passive(faces, engine, rounds):
    antispoof, excused, rows = AntiSpoof(), CaptureOptions(Purpose.VERIFY, challenge=False), []
    for name in ("webcam", "webcam-photo-attacks"):
        frames = (cv2.imread(str(file)) for file in sorted((faces / name).glob("*/*"))[:: max(1, 4 // rounds)])
        results = (
            trial(engine, lambda *_, f=f: f, Neck(), rate=2, antispoof=antispoof, options=excused) for f in frames
        )
        rows.append((name, dict(Counter(result.outcome for result in results))))
    common.print_table(("The passive check alone", "Outcomes"), rows)


def main():
    parts = {part.__name__: part for part in (filmed, visitors, photos, swaps, clips, passive)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--engine", default="face-neural")
    parser.add_argument("--version", type=int)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--rounds", type=int, default=1)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    engine = load_engine(arguments.engine, arguments.version)
    for name in arguments.only or parts:
        parts[name](arguments.data / "face", engine, arguments.rounds)


if __name__ == "__main__":
    main()
