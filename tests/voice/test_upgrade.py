"""An enrolment that the first release made on `voice-builtin` 1 works, and can move to version 2."""

import json
import shutil
import time
from pathlib import Path

import pytest

from reguise import Station
from reguise.errors import Rejected
from support.stations import PASSPHRASE, PIN, media, verify, whole_record

RELEASED = Path(__file__).parents[1] / "storage" / "format-1"
NAME = "voice-builtin"


@pytest.fixture
def released(tmp_path, clock):
    clock(json.loads((RELEASED / "expected.json").read_bytes())["written_at"] - time.time())
    return Station(shutil.copytree(RELEASED / "station", tmp_path / "copy"), PASSPHRASE)


def test_an_accepted_attempt_offers_the_move_and_the_owner_makes_it(released):
    before = verify(released, NAME, pin=PIN)
    assert (before.accepted, before.upgradable) == (True, True)
    released.upgrade(NAME, "voice", media("voice", 0)[0], pin=PIN)
    assert whole_record(released, NAME, "voice").version == 2
    after = verify(released, NAME, pin=PIN)
    assert (after.accepted, after.upgradable) == (True, False)
    assert not verify(released, NAME, person=1, pin=PIN)
    assert not verify(released, NAME, pin="000000")


def test_a_stranger_cannot_take_the_enrolment_over(released):
    assert verify(released, NAME, pin=PIN)
    with pytest.raises(Rejected):
        released.upgrade(NAME, "voice", media("voice", 1)[0], pin=PIN)
    assert whole_record(released, NAME, "voice").version == 1
    assert verify(released, NAME, pin=PIN)
