"""What the kiosk tells a visitor. It names no file, device or setting, and nobody but themselves."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from reguise.errors import ReguiseError
from reguise.frontend import PIN_ONLY, Attempt, Factor, Modality, Outcome, Settings, VisitEnd, counted
from reguise_desktop.theme import Tone
from reguise_desktop.wording import wait_for

if TYPE_CHECKING:
    from reguise.frontend import KioskPlan

_DEVICE_FAULT = re.compile("camera|microphone|not-a-video|portaudio|sound-system|only-silence")
_DEVICES = {Modality.FACE: "camera", Modality.VOICE: "microphone"}
NOT_RECOGNISED = "not-recognised"
GIVE_A_NAME = "Give your name or member number."
_NO_BIOMETRICS = (
    "If you cannot turn your head, do not speak English, or would rather not use your face or voice, ask for a PIN."
)


@dataclass(frozen=True)
class Message:
    icon: str
    tone: Tone
    title: str
    detail: str = ""


CHECKING = Message("pin", Tone.ACCENT, "Checking…")
OPERATOR = Message("key", Tone.ACCENT, "Operator", "Each of these needs the operator passphrase, and is logged.")


def help_line(settings: Settings) -> str:
    return f"Need help? {_one_line(settings.kiosk_help) or 'Ask a member of staff.'}"


def privacy_notice(settings: Settings) -> str:
    return _one_line(settings.kiosk_notice) or (
        "The camera and the microphone stay off until you touch or type. No picture or recording is kept: only a "
        f"protected template for each member, and a log of visits for {counted(settings.activity_days, 'day')}."
    )


def privacy(settings: Settings) -> Message:
    return Message("info", Tone.ACCENT, "Your privacy", f"{privacy_notice(settings)}\n\n{_NO_BIOMETRICS}")


def owner_name(settings: Settings) -> str:
    return _one_line(settings.kiosk_name)


def is_device_fault(attempt: Attempt) -> bool:
    return attempt.outcome is Outcome.NOT_ACQUIRED and bool(_DEVICE_FAULT.search(attempt.cause or ""))


def refusal(attempt: Attempt, plan: KioskPlan | None, modality: Modality, *, named: bool) -> Message:
    """`modality` is that of the last capture. The words for a mismatch depend only on what was asked for."""
    if attempt.outcome is Outcome.LOCKED:
        return Message("lock", Tone.BAD, "Locked", wait_for(attempt.retry_after))
    if is_device_fault(attempt):
        return Message("warning", Tone.WARNING, f"The {_DEVICES[modality]} is not working", "Please ask for help.")
    if attempt.outcome is Outcome.NOT_ACQUIRED:
        return Message(modality, Tone.WARNING, "That could not be checked", attempt.reason or "")
    if plan is None or attempt.cause != NOT_RECOGNISED:
        return Message("pause", Tone.WARNING, "You cannot come in today", f"{attempt.reason} Please ask for help.")
    given = ["name"] if named else []
    given += ["PIN"] if any(step.needs_pin for step in plan.steps) else []
    given += [step.modality for step in plan.steps if step.modality != PIN_ONLY]
    either = " or ".join(filter(None, (", ".join(given[:-1]), given[-1])))
    prompted = any(step.prompts and step.modality != PIN_ONLY for step in plan.steps)
    missed = ", or a prompt was missed" if prompted else ""
    return Message("bad", Tone.BAD, "Not recognised", f"The {either} did not match{missed}.")


def fault(error: ReguiseError) -> Message:
    title = "Your program could not be started" if error.cause.code == "command-failed" else "Something went wrong"
    return Message("warning", Tone.WARNING, title, "Please ask for help.")


def other_way(plan: KioskPlan) -> str:
    factor = plan.steps[0].modality
    return f"Use my {'PIN' if factor == PIN_ONLY else factor}"


def pin_changed(factors: Collection[Factor], plan: KioskPlan) -> str:
    """Each enrolment has a PIN of its own."""
    if not factors:
        return ""
    others = any(step.needs_pin and step.modality not in factors for way in plan.ways for step in way)
    return "This PIN is changed. Your other way in keeps its own." if others else "Your PIN is changed."


def welcome(name: str, detail: str = "") -> Message:
    return Message("good", Tone.GOOD, f"Welcome, {name}", detail)


def offer(name: str) -> Message:
    return welcome(name, "The kiosk can learn to recognise you better. The update takes a few seconds.")


def farewell(why: VisitEnd, detail: str) -> Message:
    title = {VisitEnd.TIME_UP: "The time is up", VisitEnd.SIGNED_OUT: "Signed out"}.get(why, "The visit has ended")
    return Message("lock", Tone.ACCENT, title, detail)


def locked(seconds_left: float) -> Message:
    """It does not say whose visit it is: they have walked away from the screen."""
    return Message("lock", Tone.ACCENT, "In use, and locked", f"This visit ends in {time_left(seconds_left)}.")


def time_left(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def cut(text: str, letters: int) -> str:
    """Between words, in a script that has spaces."""
    first, *rest = textwrap.wrap(text, letters) or [""]
    return f"{first}…" if rest else first


def _one_line(text: str) -> str:
    return " ".join(text.split())
