"""Times verify, reissue and list with 10 people and with many: 10,000 on the vault and 1,000 on gnome-keyring.

python benchmarks/scale.py
"""

import os
from collections.abc import Iterator
from dataclasses import replace

from common import REGUISE, milliseconds, print_table, process, scratch_home

from reguise import Station
from reguise.station.activity import Action, event
from reguise.station.inputs import name_of
from reguise.station.templates import reissued
from support.stations import FACES, PASSPHRASE

FEW = 10
MANY = {"passphrase": 10_000, "os": 1_000}


def grow(station: Station, numbers: range) -> None:
    """Add copies of the first person's enrolment, each under a key of its own and with a line in the log."""
    with station.store.session() as session:
        first = session.get("face", cleaned("Person 0").subject, whole=True)
        for name in (f"Person {number}" for number in numbers):
            copy = replace(first, subject=cleaned(name).subject, head={**first.head, "name": name})
            session.commit(reissued(copy), event(Action.ENROLL, name, "face"))


def timings(station: Station) -> dict[str, float]:
    photo = FACES[0].enrolment[0]
    return {
        "verify, library": milliseconds(lambda: station.verify("Person 7", "face", photo), 21),
        "reissue, library": milliseconds(lambda: station.reissue("Person 7"), 21),
        "verify, command": milliseconds(lambda: process(REGUISE, "verify", "Person 7", "--face", photo), 9),
        "reissue, command": milliseconds(lambda: process(REGUISE, "reissue", "Person 7"), 9),
        "list, library": milliseconds(station.people, 3),
    }


def rows(keys: str) -> Iterator[tuple[object, ...]]:
    with scratch_home() as folder:
        (folder / "passphrase").write_text(PASSPHRASE)
        os.environ["REGUISE_PASSPHRASE_FILE"] = str(folder / "passphrase")
        station = Station.init(keys=keys)
        station.enroll("Person 0", "face", FACES[0].enrolment)
        grow(station, range(1, FEW))
        few = timings(station)
        grow(station, range(FEW, MANY[keys]))
        many = timings(station)
    for work in few:
        yield keys, f"{MANY[keys]:,}", work, few[work], many[work], f"{many[work] / few[work]:.2f}"


if __name__ == "__main__":
    header = ("Keys", "People", "Work", f"ms with {FEW}", "ms with many", "Ratio")
    print_table(header, [row for keys in MANY for row in rows(keys)])
