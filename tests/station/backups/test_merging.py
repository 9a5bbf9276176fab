"""The merge rule, on random histories of three stations, against a model that knows which change followed which."""

import itertools
import random
from dataclasses import dataclass, field, replace
from functools import reduce
from types import SimpleNamespace

import pytest

from reguise.station.backups.merging import merged_enrolment, merged_person
from reguise.station.records import DETAILS, EnrolmentRecord, PersonRecord

VALUES = {
    "name": ["Ada", "Ada King", "Ada Byron"],
    "until": ["2030-01-01", "2031-01-01", None],
    "suspended": [True, False],
    "account": [None, "ada"],
    "staff": [False, True],
    "pin": [True, False],
    "revoked": [True, False],
}
"""But for the name, the strictest comes first."""


@dataclass(frozen=True)
class Copy:
    person: PersonRecord
    face: EnrolmentRecord
    known: frozenset = field(default_factory=frozenset)
    """Each change as (what, value, the changes that came before it)."""

    def merged(self, other):
        faces = merged_enrolment(self.face, other.face)
        return Copy(merged_person(self.person, other.person), faces, self.known | other.known)

    def noting(self, what, value, **parts):
        return replace(self, known=self.known | {(what, value, self.known, object())}, **parts)

    def in_force(self, what):
        """The values of the changes that no other change to the same thing has followed."""
        changes = [change for change in self.known if change[0] == what]
        return [change[1] for change in changes if not any(change in later[2] for later in changes)]

    def enrolled(self, pin, upgrade=False):
        held = SimpleNamespace(header_even_if_damaged=lambda *_: self.face.record())
        face = EnrolmentRecord(factor="face", enrolled_at=1, pin=pin).succeeding(
            held, self.person.subject, same_pin=upgrade
        )
        if upgrade:
            return replace(self, face=face)
        copy = self.noting("pin", pin) if pin or True in self.in_force("pin") else self
        return replace(copy.noting("revoked", False) if True in self.in_force("revoked") else copy, face=face)


def stepped(copy, others, draw):
    step, face = (
        draw.choice(["edit", "edit", "merge", "merge", "enrol", "pin", "revoke", "look", "learn", "upgrade"]),
        copy.face,
    )
    if step == "merge":
        return copy.merged(draw.choice(others))
    if step == "edit":
        detail = draw.choice([detail for detail in VALUES if detail in DETAILS])
        value = draw.choice([value for value in VALUES[detail] if value != copy.person.value(detail)])
        return copy.noting(detail, value, person=replace(copy.person, **{detail: value}).following(copy.person))
    if step == "enrol" or not face.active:
        return copy.enrolled(pin=draw.random() < 0.3)
    if step == "upgrade":
        return copy.enrolled(face.pin, upgrade=True)
    if step == "pin":
        return copy.noting("pin", True, face=face.changed(pin=True, pin_changes=face.pin_changes + 1))
    if step == "revoke":
        return copy.noting("revoked", True, face=face.changed(counter=face.counter + 1, revoked_at=2))
    return replace(copy, face=face.changed(looks=face.looks + 1) if step == "look" else face.taught())


def histories(seed):
    draw = random.Random(seed)
    for _ in range(60):
        first = Copy(PersonRecord(name="Ada"), EnrolmentRecord(factor="face", enrolled_at=1))
        stations, backups = [first] * 3, [first]
        for at in draw.choices(range(3), k=draw.randint(2, 16)):
            stations[at] = stepped(stations[at], backups, draw)
            backups.append(stations[at])
        yield stations, backups


def rules(copy):
    return *map(copy.person.value, DETAILS), copy.face.restricted("pin"), copy.face.restricted("revoked")


def template(copy):
    return copy.face.active and (copy.face.edition, copy.face.learned_edition)


@pytest.mark.parametrize("seed", range(5))
def test_the_strictest_change_that_nothing_followed_stands(seed):
    for stations, backups in histories(seed):
        for copy in (*backups, reduce(Copy.merged, stations)):
            for detail in ("until", "suspended", "account", "staff"):
                values = copy.in_force(detail) or [PersonRecord().value(detail)]
                assert copy.person.value(detail) == min(values, key=VALUES[detail].index)
            assert copy.person.name in (copy.in_force("name") or ["Ada"])
            assert not (copy.face.active and True in copy.in_force("revoked"))
            assert not copy.face.active or copy.face.pin == (True in copy.in_force("pin"))


@pytest.mark.parametrize("seed", range(5))
def test_order_does_not_matter(seed):
    for stations, _ in histories(seed):
        for one, other in itertools.combinations(stations, 2):
            both, reversed_ = one.merged(other), other.merged(one)
            assert (rules(both), template(both)) == (rules(reversed_), template(reversed_))
            assert (both.merged(other).person, both.merged(other).face) == (both.person, both.face)
        merges = [reduce(Copy.merged, order) for order in itertools.permutations(stations)]
        assert len(set(map(rules, merges))) == 1
        # A template that lost to a change which a third station undid is only in its own backup, so that goes in again.
        assert len({template(reduce(Copy.merged, stations, merge)) for merge in merges}) == 1


def test_learning_loses_to_any_other_change_and_beats_none():
    first = EnrolmentRecord(factor="face", enrolled_at=1)
    learned, with_look = first.taught().taught(), first.changed(looks=2)
    assert (merged_enrolment(learned, with_look).learned, merged_enrolment(first, learned).learned) == (0, 2)


def test_an_upgrade_loses_to_a_replacement_and_to_a_changed_pin():
    first = Copy(PersonRecord(), EnrolmentRecord(factor="face")).enrolled(pin=True)
    upgraded = first.enrolled(True, upgrade=True).enrolled(True, upgrade=True).face
    for other in (first.enrolled(pin=True).face, first.face.changed(pin_changes=1)):
        assert merged_enrolment(upgraded, other).edition == other.edition
    assert merged_enrolment(upgraded, first.face.taught()).edition == upgraded.edition
