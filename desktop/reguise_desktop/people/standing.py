"""How each person stands today, worked out off the GUI thread."""

from dataclasses import dataclass
from datetime import date

from reguise.errors import Cause, DamagedRecord
from reguise.frontend import Person, Settings, Station, day_text, obstacle
from reguise_desktop.context import Purpose
from reguise_desktop.theme import Tone
from reguise_desktop.wording import MENDED_BY_A_PIN

_ANYWHERE = {
    "suspended": ("Suspended", Tone.WARNING),
    "expired": ("Past their last day", Tone.WARNING),
    "no-enrolment": ("Not enrolled", Tone.MUTED),
    "all-revoked": ("Revoked", Tone.MUTED),
    "unreadable-enrolment": ("Damaged", Tone.BAD),
    "models-needed": ("Needs the models", Tone.WARNING),
}
"""Obstacles that matter whatever the station is for."""
_AT_THE_KIOSK = {"needs-both": "Needs face and voice", **dict.fromkeys(MENDED_BY_A_PIN, "Needs a PIN")}


@dataclass(frozen=True, slots=True)
class Standing:
    person: Person
    obstacle: Cause | None
    locked: bool
    invited_until: date | None

    @property
    def status(self) -> tuple[str, Tone]:
        """The line under their name, which is empty for most people."""
        if self.locked:
            return "Locked out", Tone.BAD
        if self.to_enrol and self.invited_until:
            return f"Invited until {day_text(self.invited_until)}", Tone.ACCENT
        if cause := self.obstacle:
            return _ANYWHERE.get(cause.code) or (_AT_THE_KIOSK.get(cause.code, "Cannot use the kiosk"), Tone.WARNING)
        if self.person.damaged:
            return "Damaged", Tone.BAD
        until = f"Until {day_text(self.person.until)}" if self.person.until else ""
        return " · ".join(filter(None, ("Staff" if self.person.staff else "", until))), Tone.MUTED

    @property
    def to_enrol(self) -> bool:
        return self.obstacle is not None and self.obstacle.code == "no-enrolment"

    @property
    def invitable(self) -> bool:
        return self.obstacle is not None and self.obstacle.code in ("no-enrolment", "all-revoked")

    @property
    def only_at_kiosk(self) -> bool:
        return self.obstacle is not None and self.obstacle.code not in _ANYWHERE


@dataclass(frozen=True)
class Roster:
    everyone: list[Standing]
    expired: frozenset[str]
    """The ids of those who are past their last day."""
    kiosk_rules: Settings | None
    """None where the station is not for a kiosk, or its settings cannot be read."""
    fault: Cause | None

    @property
    def to_enrol(self) -> list[Standing]:
        return [row for row in self.everyone if row.to_enrol]


def read_roster(station: Station) -> Roster:
    try:
        settings, fault = station.settings(), None
    except DamagedRecord as error:
        settings, fault = Settings(purpose=Purpose.VERIFY), error.cause
    kiosk = Purpose.of(settings) is Purpose.KIOSK

    def standing(person: Person) -> Standing:
        cause = obstacle(person, settings)
        locked = any(enrolment.locked and enrolment.active for enrolment in person.enrolments)
        cause = cause if cause and (kiosk or cause.code in _ANYWHERE) else None
        return Standing(person, cause, locked, invited.get(person.id))

    people, invited = station.people(), station.invited()
    expired = frozenset(person.id for person in people if person.expired)
    return Roster(list(map(standing, people)), expired, settings if kiosk else None, fault)
