"""Live voices from the command line, with a simulated microphone."""

from reguise.capture import microphone
from support.speakers import Air, answering, digits_in, reading
from support.stations import PIN

ENROLL = "enroll", "Ada", "--voice", "--engine", "voice-builtin", "--consent", "in person"


def test_the_digits_are_printed_and_only_their_reading_is_accepted(station, cli):
    with answering("john"):
        assert cli(*ENROLL, "--pin", lines=[PIN]).code == 0
        read = cli("verify", "Ada", "--voice", "--pin", lines=[PIN])
    assert (read.code, len(digits_in(read.err))) == (0, 8)
    with answering("john", says=lambda _: "12121212"):
        replayed = cli("verify", "Ada", "--voice", "--pin", "--json", lines=[PIN])
    assert (replayed.code, replayed.json["cause"]) == (1, "wrong-digits")


def test_a_pin_stands_in_for_the_digits(station, cli, monkeypatch):
    def counting(*_):
        (air := Air()).say(reading("john", "1234567890" * 8))
        while True:
            yield air.block()

    monkeypatch.setattr(microphone, "listen", counting)
    refused = cli(*ENROLL, "--no-prompts")
    assert (refused.code, "PIN" in refused.err, station.people()) == (2, True, [])
    assert cli(*ENROLL, "--no-prompts", "--pin", lines=[PIN]).code == 0
    assert cli("verify", "Ada", "--voice").code == 2
    accepted = cli("verify", "Ada", "--voice", "--pin", lines=[PIN])
    assert (accepted.code, digits_in(accepted.err)) == (0, "")
