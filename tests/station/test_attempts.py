"""What holds for every attempt, whichever way it comes in."""

from dataclasses import replace

import pytest

from reguise import Live
from reguise.engines.catalogue import load_engine
from reguise.engines.rule import Evidence, judge
from reguise.errors import Cancelled, Cause, DeviceError, Rejected
from support.speakers import answering
from support.stations import PIN, add_look, enroll, media, verify

pytestmark = pytest.mark.usefixtures("quick_argon2")


@pytest.mark.parametrize(("bar", "cause"), [({"suspended": True}, "suspended"), ({"until": "2001-01-01"}, "expired")])
def test_a_member_who_is_barred_cannot_change_their_pin(station, bar, cause):
    enroll(station, "Ada", pin=PIN)
    station.edit("Ada", **bar)
    with pytest.raises(Rejected) as refusal:
        station.change_pin("Ada", "voice", media("voice", 0)[1], pin=PIN, new_pin="730518")
    assert refusal.value.cause.code == station.log(action="pin")[0].cause == cause
    station.edit("Ada", suspended=False, until=None)
    assert verify(station, "Ada", pin=PIN)


def test_a_look_that_is_vouched_for_must_still_meet_the_whole_rule(station, monkeypatch):
    """A stranger whose face is like many others passes the bare lenient level, but not the attempt's own threshold."""
    enroll(station, "Ada", "face")
    engine, measures = load_engine("face-builtin"), {"crowded": 0.0}
    rule = replace(engine.rule, strict=0.7, lenient=0.5, weights={"crowded": 1.0}, usual={"crowded": 0.0})
    assert verify(station, "Ada", "face")
    monkeypatch.setattr(engine, "measure", lambda *_: Evidence(0.6, measures))
    monkeypatch.setattr("reguise.station.attempts.claims.judge", lambda _, *given, **more: judge(rule, *given, **more))
    assert add_look(station, "Ada", "face").looks == 2
    measures["crowded"] = 0.2
    with pytest.raises(Rejected):
        add_look(station, "Ada", "face")


def leaving_at_the_digits(error):
    def leave(guidance):
        if guidance.digits:
            raise error

    return Live(on_guidance=leave)


def test_cancelling_a_digit_prompt_is_counted_and_logged(station):
    enroll(station, "Ada")
    with answering("cori"), pytest.raises(Cancelled):
        station.verify("Ada", "voice", leaving_at_the_digits(Cancelled()))
    assert station.person("Ada").voice.failures == 1
    assert (station.log()[0].outcome, station.log()[0].cause) == ("rejected", "cancelled-after-prompt")


def test_prompts_cannot_be_redrawn_for_long_by_unplugging_the_microphone(station, clock):
    def unplug():
        with answering("cori"):
            assert station.verify("Ada", "voice", leaving_at_the_digits(DeviceError("Gone."))).outcome == "not-acquired"
        return station.person("Ada").voice.failures

    enroll(station, "Ada")
    assert [unplug() for _ in range(7)] == [0, 0, 0, 0, 0, 1, 2]
    clock(1000)
    assert unplug() == 2


def test_a_hindered_attempt_may_match_and_otherwise_gets_a_hint_but_not_for_ever(station, monkeypatch):
    enroll(station, "Ada")
    monkeypatch.setattr(load_engine("voice-lpcc"), "hindrance", lambda *_: Cause("headset", "Take the headset off."))
    assert verify(station, "Ada")
    assert [verify(station, "Ada", person=1).cause for _ in range(11)] == [*["headset"] * 10, "no-match"]
    assert station.person("Ada").voice.failures == 1
