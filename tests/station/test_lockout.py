"""Guessing gets slower, whatever the guesser does to the process or the clock."""

import os
import signal

import numpy as np
import pytest

from reguise import Recording, Station
from reguise.engines.base import Reference
from reguise.errors import Locked, Rejected
from support import faults
from support.stations import damage, enroll, verify

pytestmark = pytest.mark.usefixtures("quick_argon2")


@pytest.fixture
def ada(station):
    enroll(station, "Ada")
    return station


def fail(station, times):
    assert [verify(station, "Ada", person=1).outcome for _ in range(times)] == ["rejected"] * times


def test_five_failures_bring_waits_that_double_and_fifty_need_an_operator(ada, clock):
    fail(ada, 4)
    waits = []
    for _ in range(46):
        fail(ada, 1)
        locked = verify(ada, "Ada")
        assert (locked.outcome, locked.score) == ("locked", None)
        waits.append(locked.retry_after)
        clock(locked.retry_after or 10**6)
    assert waits == [pytest.approx(wait, abs=3) for wait in (30, 60, 120, 240, 480, *[900] * 40)] + [None]
    assert verify(Station(), "Ada").outcome == "locked"
    ada.unlock("ada")
    assert verify(ada, "Ada")


def test_only_straight_failures_count_and_only_for_that_person_and_modality(ada):
    enroll(ada, "Ada", "face")
    enroll(ada, "Bo", person=1)
    fail(ada, 4)
    assert ada.verify("Ada", "voice", Recording(np.zeros(64_000), 16_000)).outcome == "not-acquired"
    assert verify(ada, "Ada")
    fail(ada, 5)
    ada.reissue_all()
    assert verify(ada, "Ada").outcome == "locked"
    assert verify(ada, "Ada", "face")
    assert verify(ada, "Bo", person=1)


def test_a_clock_set_back_neither_ends_a_wait_nor_makes_it_last_for_years(ada, clock):
    fail(ada, 5)
    clock(-(10**8))
    assert verify(ada, "Ada").retry_after == 30
    clock(31)
    assert verify(ada, "Ada")


def test_killing_the_process_at_the_comparison_still_counts(ada):
    def killed():
        Reference.scores = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
        verify(ada, "Ada", person=1)

    assert [faults.ending(faults.start_apart(killed)) for _ in range(5)] == [-signal.SIGKILL] * 5
    assert verify(ada, "Ada").outcome == "locked"


def test_a_damaged_count_locks(ada):
    fail(ada, 1)
    damage(ada.folder, "tally-voice")
    ada.reissue_all()
    assert verify(ada, "Ada").outcome == "locked"
    assert ada.people()[0].voice.locked
    ada.unlock("Ada")
    assert verify(ada, "Ada")


def test_the_operator_passphrase_is_rate_limited_too(station, clock):
    station.set_operator_passphrase("open sesame")
    for guess in range(5):
        with pytest.raises(Rejected):
            station.require_operator(f"guess {guess}", "To test.")
    with pytest.raises(Locked):
        station.require_operator("open sesame", "To test.")
    clock(31)
    station.require_operator("open sesame", "To test.")
    assert [event.outcome for event in station.log(limit=3)] == ["accepted", "locked", "rejected"]
