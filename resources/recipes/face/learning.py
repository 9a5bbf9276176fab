"""What learning gives a face's owner, and what it gives a stranger. From `resources`:

    python -m recipes.face.learning --data DIR --engine ENGINE [--version N]

One photo stands for a visit. Each owner's visits are drawn from the photos that were not enrolled.
"""

import itertools
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from recipes.face.thresholds import ROUNDS
from recipes.face.trials import ENROLLED_PHOTOS, Person, Photos, cache_option, engine_options, face_engine, trials
from recipes.people import data_option
from reguise.arrays import unit
from reguise.cli.common import table
from reguise.engines.base import Reference
from reguise.engines.learning import Learner
from reguise.engines.rule import Evidence, judge
from reguise.face.engines.base import FaceEngine, FaceSample

SETS, MOST_PEOPLE = ("orl", "caltech", "webcam", "poses", "lfw"), 100
VISITS, MANY_VISITS, MORPH_STEPS = 3, 20, 30


def visited(learner: Learner, samples: Iterable[FaceSample], *, vouched: bool, with_pin: bool = False) -> Learner:
    """With `vouched`, each refusal is followed by another way in."""
    for sample in samples:
        evidence = learner.engine.measure([sample], learner.reference)
        refused = not judge(learner.engine.rule, evidence).accepted
        learner = learner.taught([sample], evidence, vouched=vouched and refused, with_pin=with_pin) or learner
    return learner


def _samples(person: Person) -> list[FaceSample]:
    return [photo.sample for photo in person if photo.sample]


def with_visits(person: Person, draw: random.Random) -> Person:
    """The enrolled photos, the visits, and the rest in order, so that an attempt is mostly of one occasion."""
    later = range(ENROLLED_PHOTOS, len(person))
    visits = draw.sample(later, len(later))[:VISITS]
    return [person[n] for n in (*range(ENROLLED_PHOTOS), *visits, *(n for n in later if n not in visits))]


def after_visits(
    engine: FaceEngine, persons: Sequence[Person], visits: int, *, vouched: bool, rounds: Sequence[int] = (1,)
) -> tuple[str, str]:
    """The owners turned away on photos that were no visit, and the false matches. A round presents so many photos."""

    def teach(place: int, first: Reference) -> Reference:
        own = _samples(persons[place][ENROLLED_PHOTOS : ENROLLED_PHOTOS + visits])
        return visited(
            Learner(engine, first), itertools.islice(itertools.cycle(own), visits), vouched=vouched
        ).reference

    tried = [each for count in rounds if (each := trials(engine, persons, presented=count, teach=teach))]
    accepted, own = np.any([judge(engine.rule, each.evidence).accepted for each in tried], axis=0), tried[0].own
    later = np.array([n >= ENROLLED_PHOTOS + VISITS for one in persons for n, photo in enumerate(one) if photo.sample])
    misses = 1 - accepted[own & later].sum() / sum(len(one[ENROLLED_PHOTOS + VISITS :]) for one in persons)
    return f"{misses:.1%}", f"{accepted[~own].sum()} of {(~own).sum():,}"


def takeovers(engine: FaceEngine, persons: Sequence[Person], *, with_pin: bool) -> Iterator[str]:
    """How often each owner's nearest stranger is accepted, before and after three attacks on the template."""
    plain = trials(engine, persons)
    assert plain
    whose = np.array([place for place, person in enumerate(persons) for _ in _samples(person)])
    nearest = dict(
        zip(plain.people.tolist(), np.where(plain.own, -1, plain.evidence.score).argmax(axis=1), strict=True)
    )
    everyone = [sample for person in persons for sample in _samples(person)]

    def untouched(_: int, first: Reference) -> Reference:
        return first

    def kept_trying(place: int, first: Reference, learner: Learner | None = None) -> Reference:
        theirs = _samples(persons[whose[nearest[place]]])
        return visited(learner or Learner(engine, first), theirs, vouched=False, with_pin=with_pin).reference

    def got_in_once(place: int, first: Reference) -> Reference:
        """That attempt teaches as a perfect match would. Then they try with every photo that they have."""
        sample, perfect = everyone[nearest[place]], Evidence(1.0, engine.rule.usual)
        return kept_trying(place, first, Learner(engine, first).taught([sample], perfect, vouched=False))

    def morphed(place: int, first: Reference) -> Reference:
        start, end = _samples(persons[place])[0], everyone[nearest[place]]
        blends = (unit(start.features * (1 - share) + end.features * share) for share in np.linspace(0, 1, MORPH_STEPS))
        steps = (replace(end, features=row) for row in blends)
        return visited(Learner(engine, first), steps, vouched=False, with_pin=with_pin).reference

    theirs = np.equal.outer(whose[[*nearest.values()]], whose)
    for attack in (untouched, kept_trying, got_in_once, morphed):
        tried = trials(engine, persons, teach=attack)
        assert tried
        yield f"{judge(engine.rule, tried.evidence, with_pin=with_pin).accepted[theirs].sum()} of {theirs.sum()}"


@click.command(help=__doc__)
@data_option
@engine_options
@cache_option
def main(data: Path, name: str, version: int | None, cache: Path | None) -> None:
    engine, draw = face_engine(name, version), random.Random(0)
    sets, rows, attacks = Photos(engine, data, cache).sets, [], []
    for set_name in SETS:
        persons = [with_visits(own, draw) for own in sets[set_name] if len(own) > ENROLLED_PHOTOS + VISITS][
            :MOST_PEOPLE
        ]
        plans = (0, False), (VISITS, False), (VISITS, True), (MANY_VISITS, True)
        none, alone, helped, many = (after_visits(engine, persons, count, vouched=each) for count, each in plans)
        live = after_visits(engine, persons, VISITS, vouched=True, rounds=ROUNDS)
        rows.append((set_name, none[0], alone[0], helped[0], live[0], none[1], many[1]))
        attacks += [(set_name, pin, *takeovers(engine, persons, with_pin=pin)) for pin in (False, True)]
    owners = "FNMR", f"After {VISITS}", "With near misses", "And three photos"
    click.echo(table(("Set", *owners, "FM", f"After {MANY_VISITS}"), rows))
    click.echo(table(("Set", "Knows a PIN", "Nearest stranger", "Keeps trying", "Once in", "Morph"), attacks))


if __name__ == "__main__":
    main()
