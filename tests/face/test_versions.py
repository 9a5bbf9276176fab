"""An enrolment on the first version of `face-builtin` keeps working, and can move to the second."""

import pytest

from reguise.engines import catalogue
from reguise.errors import Rejected
from support.faces import photo, photos, scene
from support.heads import Visitor
from support.stations import PIN

pytestmark = pytest.mark.usefixtures("quick_argon2")


@pytest.fixture
def old(station, monkeypatch):
    """A station with Ada on version 1."""
    with monkeypatch.context() as before:
        before.setattr(catalogue, "LISTINGS", [each for each in catalogue.LISTINGS if each.version == 1])
        assert station.enroll("Ada", "face", photos("s10")[:4], pin=PIN).version == 1
    return station


def test_an_accepted_attempt_offers_the_move_and_the_pin_stays(old):
    attempt = old.verify("Ada", "face", photo("s10", 5), pin=PIN)
    assert (attempt.accepted, attempt.upgradable) == (True, True)
    moved = old.upgrade("Ada", "face", photos("s10")[:4], pin=PIN)
    assert (moved.version, moved.pin) == (2, True)
    attempt = old.verify("Ada", "face", photo("s10", 5), pin=PIN)
    assert (attempt.accepted, attempt.upgradable) == (True, False)
    assert not old.verify("Ada", "face", photo("s12", 5), pin=PIN)


def test_the_move_can_be_made_at_the_camera(old):
    assert old.upgrade("Ada", "face", Visitor("s10").live(), pin=PIN).version == 2


def test_a_stranger_cannot_take_an_enrolment_over_by_moving_it(old):
    with pytest.raises(Rejected):
        old.upgrade("Ada", "face", photos("s22")[:4], pin=PIN)
    assert old.verify("Ada", "face", photo("s10", 5), pin=PIN).upgradable


def test_the_second_version_finds_small_dim_and_tilted_faces(engine_named):
    engine = engine_named("face-builtin")
    for frame in (scene("s12", zoom=0.5, at=(0.2, 0.8)), scene("s12") // 10, scene("s12", tilt=45)):
        assert engine.sight(frame).visibility.upright
