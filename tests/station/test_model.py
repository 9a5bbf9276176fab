"""Random life cycles, against a plain model of who should be admitted."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from reguise import Station
from reguise.errors import AlreadyEnrolled, NotEnrolled, UnknownName
from support.stations import PASSPHRASE, enroll, needed_keys, vault_keys, verify

names, voices = st.sampled_from(["Ada", "Bo"]), st.sampled_from([0, 1])
REVOKED, REMOVED = "revoked", "removed"


class LifeCycle(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory()
        self.station = Station.init(Path(self.scratch.name, "station"), passphrase=PASSPHRASE)
        self.people, self.failures, self.backup = {}, {}, None

    def teardown(self):
        self.scratch.cleanup()

    def refused(self, verb, name):
        """Whether the model has no enrolment to act on, in which case the station must refuse."""
        state = self.people.get(name, REMOVED)
        if state in (REVOKED, REMOVED):
            with pytest.raises(NotEnrolled if state == REVOKED else UnknownName):
                verb(name)
        return state in (REVOKED, REMOVED)

    @rule(name=names, voice=voices, replace=st.booleans())
    def enrol(self, name, voice, replace):
        if self.people.get(name) in (0, 1) and not replace:
            with pytest.raises(AlreadyEnrolled):
                enroll(self.station, name, person=voice)
        else:
            enroll(self.station, name, person=voice, replace=replace)
            self.people[name], self.failures[name] = voice, 0

    @rule(name=names, voice=voices, times=st.sampled_from([1, 3]))
    def attempt(self, name, voice, times):
        if self.refused(lambda name: verify(self.station, name), name):
            return
        for _ in range(times):
            expected = (
                "locked" if self.failures[name] >= 5 else "accepted" if self.people[name] == voice else "rejected"
            )
            assert verify(self.station, name.upper(), person=voice).outcome == expected
            self.failures[name] = 0 if expected == "accepted" else self.failures[name] + 1

    @rule(name=names)
    def reissue(self, name):
        if not self.refused(self.station.reissue, name):
            self.station.reissue(name)

    @rule()
    def reissue_all(self):
        assert not self.station.reissue_all().problems

    @rule(name=names)
    def revoke(self, name):
        if not self.refused(self.station.revoke, name):
            self.station.revoke(name)
            self.people[name] = REVOKED

    @rule(name=names, remove=st.booleans())
    def unlock_or_remove(self, name, remove):
        if self.people.get(name, REMOVED) != REMOVED:
            (self.station.remove if remove else self.station.unlock)(name)
            self.people[name], self.failures[name] = REMOVED if remove else self.people[name], 0

    @precondition(lambda self: self.people and not self.backup)
    @rule()
    def back_up(self):
        path = Path(self.scratch.name, "backup")
        self.station.backup(path, PASSPHRASE)
        self.backup = Station.read_backup(path, PASSPHRASE)

    @precondition(lambda self: self.backup)
    @rule()
    def restoring_an_older_backup_changes_nobody(self):
        assert not self.station.restore(self.backup).restored

    @invariant()
    def the_station_lists_the_models_people_and_holds_just_their_keys(self):
        listed = {name: state != REVOKED for name, state in self.people.items() if state != REMOVED}
        assert {person.name: person.voice.active for person in self.station.people()} == listed
        assert vault_keys(self.station.folder) == needed_keys(self.station.folder)
        assert len(vault_keys(self.station.folder)) == 1 + sum(listed.values())


pytestmark = pytest.mark.usefixtures("quick_argon2")


@pytest.mark.parametrize("examples", [3, pytest.param(10, marks=pytest.mark.sweep)])
def test_random_life_cycles(examples):
    run_state_machine_as_test(LifeCycle, settings=settings(max_examples=examples, stateful_step_count=40))
