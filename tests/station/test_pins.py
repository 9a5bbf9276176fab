"""Choosing and changing a PIN."""

from dataclasses import replace

import numpy as np
import pytest

from reguise.engines.catalogue import load_engine
from reguise.errors import PinRequired, UsageError
from reguise.protection.keys import Key, PresentedKey, stretch
from reguise.protection.layers import rewrap
from reguise.station.enrolments.templates import template_of, with_template
from support.stations import PIN, enroll, media, verify, whole_record

NEW_PIN = "730518"
pytestmark = pytest.mark.usefixtures("quick_argon2")


def opened_by(station, modality, secret, lock=b""):
    """Whether a thief with an earlier secret, and today's wrap, opens today's template."""
    record = whole_record(station, "Ada", modality)
    template, key = template_of(record)
    return load_engine(record.engine).scheme.under(PresentedKey(secret, key.wrap, lock)).opens(template)


@pytest.mark.parametrize("modality", ["face", "voice"])
@pytest.mark.parametrize("first", [None, PIN])
def test_after_a_pin_changes_no_earlier_key_or_pin_helps(station, modality, first):
    enroll(station, "Ada", modality, pin=first)
    score = verify(station, "Ada", modality, pin=first).score
    for old, new in ((first, NEW_PIN), (NEW_PIN, "905172")):
        stolen = template_of(whole_record(station, "Ada", modality))[1].derive(old)
        assert opened_by(station, modality, stolen.secret, stolen.lock)
        station.change_pin("Ada", modality, media(modality, 0)[1], pin=old, new_pin=new)
        today = template_of(whole_record(station, "Ada", modality))[1]
        from_share = bytes(a ^ b for a, b in zip(today.share, stolen.secret, strict=True))
        assert not any(opened_by(station, modality, stolen.secret, lock) for lock in (b"", stolen.lock, from_share))
        assert verify(station, "Ada", modality, pin=new).score == pytest.approx(score, abs=1e-6)
        assert not verify(station, "Ada", modality, pin=old or "")


def test_a_pin_that_the_second_release_changed_is_locked_at_its_next_use(station):
    enroll(station, "Ada")
    record, score = whole_record(station, "Ada", "voice"), verify(station, "Ada").score
    (template, old), fresh = template_of(record), Key.generate()
    share = bytes(np.frombuffer(old.seed, np.uint8) ^ np.frombuffer(stretch(PIN, fresh.seed), np.uint8))
    released = with_template(
        replace(record, pin=True), rewrap(template, old.wrap, fresh.wrap), replace(fresh, share=share)
    )
    with station.store.session() as session:
        session.commit(released.record())
    assert not verify(station, "Ada", pin=NEW_PIN)
    assert opened_by(station, "voice", old.seed)
    assert [verify(station, "Ada", pin=PIN).score for _ in range(2)] == pytest.approx([score] * 2, abs=1e-6)
    assert not opened_by(station, "voice", old.seed)


@pytest.mark.parametrize(("voice_pin", "afterwards"), [(PIN, NEW_PIN), ("905172", "905172")])
def test_a_new_pin_goes_on_every_enrolment_that_had_the_old_one(station, voice_pin, afterwards):
    enroll(station, "Ada", "face", pin=PIN, number="7")
    enroll(station, "Ada", "voice", pin=voice_pin)
    station.enroll("Ada", "pin", pin=PIN)
    station.change_pin("Ada", "face", media("face", 0)[1], pin=PIN, new_pin=NEW_PIN)
    assert verify(station, "Ada", pin=afterwards)
    assert not verify(station, "Ada", pin=PIN)
    assert [bool(station.verify("Ada", "pin", pin=pin)) for pin in (PIN, NEW_PIN)] == [False, True]


def test_a_forgotten_pin_stops_working_alone_too(station):
    enroll(station, "Ada", "voice", pin=PIN, number="7")
    enroll(station, "Ada", "face", pin=PIN)
    station.enroll("Ada", "pin", pin=PIN)
    made = station.reset_pin("Ada", "voice", media("voice", 0)[0], new_pin=NEW_PIN)
    assert [bool(station.verify("Ada", "pin", pin=pin)) for pin in (PIN, NEW_PIN)] == [False, True]
    assert list(map(str, made.warnings)) == ["The face enrolment of Ada still has the PIN that it had."]


@pytest.mark.parametrize(("first", "told"), [(None, ["no-pin-elsewhere"]), (NEW_PIN, ["old-pin-elsewhere"]), (PIN, [])])
def test_enrolling_with_a_pin_names_any_way_round_it(station, first, told):
    enroll(station, "Ada", "face", pin=first)
    assert [warning.code for warning in enroll(station, "Ada", "voice", pin=PIN).warnings] == told


def test_a_pin_that_is_added_guards_both_ways_in(station):
    enroll(station, "Ada", "face")
    enroll(station, "Ada", "voice")
    station.change_pin("Ada", "face", media("face", 0)[1], new_pin=PIN)
    assert verify(station, "Ada", pin=PIN)


def test_a_second_way_in_takes_the_pin_unless_it_is_declined(station, cli):
    enroll(station, "Ada", "face", pin=PIN)
    with pytest.raises(PinRequired, match="Ada has a PIN"):
        enroll(station, "Ada", "voice")
    assert station.person("Ada").voice is None
    assert not enroll(station, "Ada", "voice", drop_pin=True).pin


@pytest.mark.parametrize(
    "pin",
    ["123456", "111111", "654321", "121212", "123123", "112233", "123321", "7890123", "abcdef", "Password", "000001"],
)
def test_a_pin_that_anyone_would_guess_is_refused(station, pin):
    with pytest.raises(UsageError, match="too easy to guess"):
        station.enroll("Ada", "pin", pin=pin, number="7")
