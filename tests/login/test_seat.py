"""Who counts as being at the machine. logind's answers are given here; the release check asks a real one."""

import os
import pwd

import pytest

from reguise.login import client
from support.pam import ADA, BO

ADA_UID, BO_UID = (pwd.getpwnam(account).pw_uid for account in (ADA, BO))


@pytest.mark.parametrize(
    ("asker", "at_the_seat"),
    [
        pytest.param({"session": b"2"}, True, id="the session on the screen"),
        pytest.param({"session": b"3", "owner": ADA_UID, "requester": ADA}, False, id="her other session"),
        pytest.param({"owner": ADA_UID, "requester": ADA}, True, id="her desktop's terminal"),
        pytest.param({"owner": BO_UID, "requester": BO}, False, id="a terminal of a desktop that was switched from"),
        pytest.param({"requester": BO}, False, id="sudo from cron"),
        pytest.param({"uid": BO_UID}, False, id="a service's own account"),
        pytest.param({"service": "lightdm", "terminal": ":0"}, True, id="a greeter"),
        pytest.param({"service": "login", "terminal": "/dev/tty2"}, True, id="the console on the screen"),
        pytest.param({"service": "login", "terminal": "/dev/ttyS0"}, False, id="a serial console"),
    ],
)
def test_only_what_is_on_the_screen_may_ask(asker, at_the_seat, monkeypatch):
    answers = {
        "sd_seat_get_active": (b"2", ADA_UID),
        "sd_pid_get_session": (asker.get("session"), None),
        "sd_pid_get_owner_uid": (None, asker.get("owner")),
    }
    monkeypatch.setenv("PAM_SERVICE", asker.get("service", "sudo"))
    monkeypatch.setenv("PAM_TTY", asker.get("terminal", ""))
    monkeypatch.setattr(client, "logind", lambda function, _: answers[function])
    monkeypatch.setattr(client, "_read", lambda _: b"tty2\n")
    with monkeypatch.context() as booted:
        booted.setattr(os, "access", lambda *_: True)
        booted.setattr(os, "getuid", lambda: asker.get("uid", 0))
        assert client.at_the_seat(asker.get("requester", "")) is at_the_seat
