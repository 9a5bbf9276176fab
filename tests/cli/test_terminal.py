"""Prompts, on a real terminal."""

import sys

import pexpect

from support.stations import PIN, VOICES, enroll


def talk(arguments, *exchanges):
    """Answer each prompt in turn. Returns the exit code, and all that the terminal showed after the last answer."""
    with pexpect.spawn(sys.executable, ["-m", "reguise_desktop", *map(str, arguments)], 120, encoding="utf-8") as child:
        for prompt, answer in exchanges:
            child.expect_exact(prompt)
            child.sendline(answer)
        shown = child.read()
    return child.exitstatus, shown


def test_a_pin_is_asked_for_unprompted_and_is_not_shown(station):
    enroll(station, "Ada", pin=PIN)
    code, shown = talk(["verify", "Ada", "--voice", VOICES[0].probes[0]], ("The PIN: ", PIN))
    assert (code, "accepted" in shown, PIN in shown) == (0, True, False)


def test_removing_asks_first_unless_told_not_to(station):
    enroll(station, "Ada")
    assert talk(["remove", "Ada"], ("[y/N]", ""))[0] == 3
    assert station.person("Ada")
    assert talk(["remove", "Ada", "--yes"])[0] == 0
    assert not station.person("Ada")


def test_a_restore_over_a_station_in_use_asks_first(station, tmp_path):
    enroll(station, "Ada")
    station.backup(tmp_path / "backup", "open sesame")
    code, shown = talk(["restore", tmp_path / "backup"], ("passphrase: ", "open sesame"), ("in use? [y/N]", "n"))
    assert (code, "Nothing was changed" in shown) == (3, True)


def test_a_live_enrolment_asks_for_consent_before_the_camera_opens(station):
    code, shown = talk(["enroll", "Ada", "--face"], ("Does Ada agree", "n"))
    assert (code, "camera" in shown, station.people()) == (3, False, [])


def test_an_engine_that_is_weak_alone_leads_to_a_pin(station):
    command = ["enroll", "Ada", "--voice", "--engine", "voice-lpcc", *VOICES[0].enrolment]
    assert talk(command, ("Add one? [Y/n]", ""), ("A PIN: ", PIN), ("confirmation: ", PIN))[0] == 0
    assert station.person("Ada").voice.pin
