"""Times an import, and then a station of 10 people and one of many: 10,000 on the vault and 1,000 on gnome-keyring.

python benchmarks/scale.py DATA [--only import|passphrase|os] [--people N]
"""

import argparse
import itertools
import os
import resource
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from common import REGUISE, milliseconds, print_table, process, scratch_home

import numpy as np

from reguise.arrays import unit
from reguise.engines.acquire import acquire
from reguise.engines.base import Purpose
from reguise.frontend import Modality, Station, default_engine, load_engine
from reguise.station.attempts.gallery import gallery_of
from reguise.station.enrolments import enrolling
from reguise.station.members import editing
from support.stations import FACES, PASSPHRASE

FEW = 10
MANY = {"import": 1_000, "passphrase": 10_000, "os": 1_000}
PHOTO = FACES[0].enrolment[0]


def new_station(folder: Path, keys: str) -> Station:
    (folder / "passphrase").write_text(PASSPHRASE)
    os.environ["REGUISE_PASSPHRASE_FILE"] = str(folder / "passphrase")
    return Station.init(keys=keys)


def grow(station: Station, numbers: range) -> None:
    """Add people with random features, each under a key of their own and with a line in the log."""
    engine, rng = load_engine(default_engine(Modality.FACE)), np.random.default_rng(numbers.start)
    samples = acquire(engine, [PHOTO], Purpose.ENROLL)
    shape = engine.features(samples, Purpose.ENROLL).shape
    with station.store.session() as session:
        changes = []
        for number in numbers:
            person = editing.newcomer(f"Person {number}")
            record = enrolling.enrolment_from(engine, samples, unit(rng.normal(size=shape)), None)
            changes += [*editing.stored(session, person, person), *enrolling.storing(session, person, record)]
        session.commit(*changes)


def timings(station: Station) -> dict[str, float]:
    engine = load_engine(default_engine(Modality.FACE))
    features = engine.features(acquire(engine, [PHOTO], Purpose.VERIFY), Purpose.VERIFY)
    assert station.identify(PHOTO).name == "Ada"
    return {
        "verify, library": milliseconds(lambda: station.verify("Ada", "face", PHOTO), 21),
        "identify, library": milliseconds(lambda: station.identify(PHOTO), 21),
        "its search alone": milliseconds(
            lambda: gallery_of(station.store).faces(station.store)[0].nearest(station.store, features), 21
        ),
        "reissue, library": milliseconds(lambda: station.reissue("Ada"), 21),
        "list, library": milliseconds(station.people, 3),
        "report, library": milliseconds(station.report, 3),
        "verify, command": milliseconds(lambda: process(REGUISE, "verify", "Ada", "--face", PHOTO), 5),
        "reissue, command": milliseconds(lambda: process(REGUISE, "reissue", "Ada"), 5),
        "identify, command": milliseconds(lambda: process(REGUISE, "identify", PHOTO)),
        "enroll, command": milliseconds(lambda: process(REGUISE, "enroll", "Ada", "--face", PHOTO, "--replace")),
    }


def rows(keys: str, people: int) -> Iterator[tuple[object, ...]]:
    with scratch_home() as folder:
        station = new_station(folder, keys)
        station.enroll("Ada", "face", FACES[0].enrolment)
        grow(station, range(1, FEW))
        few = timings(station)
        grow(station, range(FEW, people))
        many = timings(station)
    for work in few:
        yield keys, f"{people:,}", work, few[work], many[work]


def import_row(data: Path, people: int) -> tuple[object, ...]:
    """The two sets have fewer than 1,000 people with three photos, so some come twice, with other photos."""
    photos = [
        sorted(person.iterdir()) for name in ("lfw", "cfp") for person in sorted((data / "face" / name).iterdir())
    ]
    threes = (files[start : start + 3] for start in (0, 3) for files in photos if len(files) >= start + 3)
    with scratch_home() as folder:
        for number, files in enumerate(itertools.islice(threes, people)):
            (person := folder / "people" / f"Person {number}").mkdir(parents=True)
            for file in files:
                shutil.copy(file, person)
        station, start = new_station(folder, "passphrase"), time.perf_counter()
        process(REGUISE, "import", folder / "people", "--consent", "A benchmark")
        seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        enrolled = f"{len(station.people()):,} of {people:,}"
        return default_engine(Modality.FACE), enrolled, seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=MANY)
    parser.add_argument("--people", type=int, help="In place of each part's own number.")
    options = parser.parse_args()
    for part in [options.only] if options.only else MANY:
        people = options.people or MANY[part]
        if part == "import":
            header = ("Engine", "Imported", "Seconds", "Processor seconds", "Peak, MB")
            print_table(header, [import_row(options.data, people)])
        else:
            print_table(("Keys", "People", "Work", f"ms with {FEW}", "ms with many"), list(rows(part, people)))


if __name__ == "__main__":
    main()
