"""Who may use the kiosk, and what they must present."""

from reguise.settings import Settings
from reguise.station.people import Enrolment, Person

LIVENESS_ENGINE = "face-neural"


def required(person: Person, settings: Settings) -> list[Enrolment]:
    """The enrolments that must all be accepted. Empty if the person cannot use the kiosk."""
    active = [enrolment for enrolment in person.enrolments if enrolment.active]
    enough = [e for e in active if e.pin or (e.engine == LIVENESS_ENGINE and not settings.kiosk_require_pin)]
    if settings.kiosk_require_both:
        return active if enough and len(active) == 2 else []
    return enough[:1]


def obstacle(person: Person, settings: Settings) -> str | None:
    """Why a person cannot use the kiosk, for the operator. None if they can."""
    if required(person, settings):
        return None
    active = [enrolment for enrolment in person.enrolments if enrolment.active]
    if not active:
        return "Every enrolment is revoked."
    if settings.kiosk_require_both and len(active) == 1:
        return "The kiosk needs both a face and a voice."
    if settings.kiosk_require_pin:
        return "The kiosk needs a PIN. Enrol again with one."
    return f"Without a PIN the kiosk admits only on {LIVENESS_ENGINE}, which can tell a live face. Enrol again."
