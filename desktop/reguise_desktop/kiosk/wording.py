"""What the kiosk tells a visitor. It names no file, device or setting, and nobody but themselves."""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from reguise.errors import Locked, ReguiseError
from reguise.frontend import PIN_ONLY, Attempt, Factor, KioskMode, Modality, Outcome, Settings, VisitEnd
from reguise_desktop.language import tr, tr_count, translated
from reguise_desktop.theme import Tone

if TYPE_CHECKING:
    from reguise.frontend import KioskPlan

_DEVICE_FAULT = re.compile(
    "^(camera|microphone)-|^no-(camera|microphone)|not-a-video|portaudio|sound-system|only-silence"
)
NOT_RECOGNISED = "not-recognised"


@dataclass(frozen=True)
class Message:
    icon: str
    tone: Tone
    title: str
    detail: str = ""
    long: bool = False

    @property
    def spoken(self) -> str:
        return f"{self.title}. {self.detail}"


def greeting(settings: Settings, *, once: bool) -> str:
    usual = tr("Check in or out") if settings.mode is KioskMode.DESK and not once else tr("Welcome")
    return translated(one_line(settings.kiosk_welcome)) or usual


def give_a_name() -> str:
    return tr("Give your name or member number.")


def help_line(settings: Settings) -> str:
    return tr("Need help? {whom}", whom=translated(one_line(settings.kiosk_help)) or tr("Ask a member of staff."))


def privacy_notice(settings: Settings) -> str:
    kept = tr(
        "No picture or recording is kept: only a protected template for each member, and a log of visits for {days}.",
        days=tr_count("{count} day", "{count} days", settings.activity_days),
    )
    usual = f"{tr('The camera and the microphone stay off until you touch or type.')} {kept}"
    return translated(one_line(settings.kiosk_notice)) or usual


def privacy(settings: Settings) -> Message:
    """That templates learn is said even under the operator's own notice."""
    learns = tr("Your template learns from the visits on which you prove who you are, to keep up as you change.")
    declining = tr(
        "If you cannot turn your head, cannot say digits in English, or would rather not use your face or voice, "
        "you can have a PIN instead."
    )
    paragraphs = privacy_notice(settings), learns if settings.learn else "", declining
    return Message("info", Tone.ACCENT, tr("Your privacy"), "\n\n".join(filter(None, paragraphs)), long=True)


def consent(settings: Settings, name: str) -> Message:
    asked = tr("If you agree, your face or voice will be used to let you in. You can have it deleted at any time.")
    notice = privacy(settings)
    return replace(notice, title=tr("Hello, {name}", name=name), detail=f"{asked}\n\n{notice.detail}")


def is_device_fault(attempt: Attempt) -> bool:
    return attempt.outcome is Outcome.NOT_ACQUIRED and bool(_DEVICE_FAULT.search(attempt.cause or ""))


def not_acquired(attempt: Attempt, modality: Modality) -> Message:
    if not is_device_fault(attempt):
        return Message(modality, Tone.WARNING, tr("That did not work"), translated(attempt.reason or ""))
    title = tr("The camera is not working") if modality is Modality.FACE else tr("The microphone is not working")
    return Message("warning", Tone.WARNING, title, tr("Please ask for help."))


def refusal(attempt: Attempt, plan: KioskPlan | None, modality: Modality) -> Message:
    """`modality` is that of the last capture. The words for a mismatch depend only on what was asked for."""
    if attempt.outcome is Outcome.LOCKED:
        return Message("lock", Tone.BAD, tr("Locked"), too_many_failures(attempt.retry_after))
    if attempt.outcome is Outcome.NOT_ACQUIRED:
        return not_acquired(attempt, modality)
    if plan is None or attempt.cause != NOT_RECOGNISED:
        why = f"{translated(attempt.reason or '')} {tr('Please ask for help.')}"
        return Message("pause", Tone.WARNING, tr("Sorry, not this time"), why)
    if all(step.modality == PIN_ONLY for step in plan.steps):
        why = tr("The name or the PIN did not match.")
    elif any(step.needs_pin for step in plan.steps):
        why = tr("The name, the PIN, or the face or voice did not match.")
    else:
        why = tr("The name, or the face or voice, did not match.")
    prompted = any(step.prompts and step.modality != PIN_ONLY for step in plan.steps)
    missed = f" {tr('Or a prompt was missed.')}" if prompted else ""
    return Message("bad", Tone.BAD, tr("Not recognised"), why + missed)


def too_many_failures(retry_after: int | None) -> str:
    if retry_after is None:
        return tr("Too many failed attempts. Ask staff to unlock this.")
    return tr("Too many failed attempts. Try again in {wait}.", wait=duration(retry_after))


def walk_up_paused(retry_after: int | None) -> str:
    if retry_after is None:
        return give_a_name()
    why = tr("The camera did not know the last few faces, so it asks for names for {wait}.", wait=duration(retry_after))
    return f"{why} {give_a_name()}"


def complaint(error: ReguiseError) -> str:
    """For what a visitor or an attendant typed."""
    if isinstance(error, Locked):
        return too_many_failures(error.retry_after)
    known = {
        "unknown-name": tr("No member has that name or number."),
        "ambiguous-name": tr("More than one member has that name. Give their number."),
        "not-in": tr("Nobody of that name is checked in."),
    }
    return known.get(error.cause.code) or translated(str(error))


def fault(error: ReguiseError, *, at_door: bool = False) -> Message:
    title = tr("Something went wrong")
    if error.cause.code == "command-failed":
        title = tr("The door could not be opened") if at_door else tr("Your program could not be started")
    return Message("warning", Tone.WARNING, title, tr("Please ask for help."))


def way(factor: Factor) -> str:
    if factor == PIN_ONLY:
        return tr("Use my PIN")
    return tr("Use my face") if factor is Modality.FACE else tr("Use my voice")


def welcome(name: str, *details: str) -> Message:
    return Message("tick", Tone.GOOD, tr("Welcome, {name}", name=name), " ".join(filter(None, details)))


def checked_out(name: str, news: str = "") -> Message:
    detail = f"{tr('You are checked out.')} {news}".strip()
    return Message("leave", Tone.GOOD, tr("Goodbye, {name}", name=name), detail)


def farewell(why: VisitEnd, detail: str) -> Message:
    titles = {VisitEnd.TIME_UP: tr("The time is up"), VisitEnd.SIGNED_OUT: tr("Signed out")}
    return Message("lock", Tone.ACCENT, titles.get(why, tr("The visit has ended")), detail)


def locked(seconds_left: float) -> Message:
    """It does not say whose visit it is: they have walked away from the screen."""
    detail = tr("This visit ends in {time}.", time=time_left(seconds_left))
    return Message("lock", Tone.ACCENT, tr("In use, and locked"), detail)


def duration(seconds: int) -> str:
    if seconds < 120:
        return tr_count("{count} second", "{count} seconds", seconds)
    return tr_count("{count} minute", "{count} minutes", -(-seconds // 60))


def time_left(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def cut(text: str, letters: int) -> str:
    """Between words, in a script that has spaces."""
    first, *rest = textwrap.wrap(text, letters) or [""]
    return f"{first}…" if rest else first


def one_line(text: str) -> str:
    return " ".join(text.split())
