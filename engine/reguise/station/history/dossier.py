"""The reply to a subject access request: everything that is held on one person, in words that they can read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from reguise.plurals import counted
from reguise.settings import Settings
from reguise.station.documents import Document, Facts, Heading, Table, byline, day_text, moment_text
from reguise.station.history.activity import Event, Selection, events
from reguise.station.history.wording import describe_detail, describe_event
from reguise.station.members.people import SHORT_ID, Enrolment, Person, view
from reguise.station.records import PersonRecord, read_settings
from reguise.storage.session import Session

NOT_HELD = "No picture, recording or PIN is held."
TEMPLATE_EXPLAINED = (
    "A face or a voice is kept as a template: a list of numbers, scrambled with a key that is kept apart from it. "
    "Someone who stole both could work out a likeness."
)
_TITLES = {"face": "Your face", "voice": "Your voice", "pin": "Your number and PIN"}


@dataclass(frozen=True)
class Dossier:
    person: Person
    events: Sequence[Event]
    settings: Settings
    formerly: Sequence[str] = ()
    """Their earlier names and numbers."""

    def document(self) -> Document:
        person, settings = self.person, self.settings
        ways = [(_TITLES[each.modality], " ".join(_described(each))) for each in person.enrolments]
        ways += [(_TITLES[factor], "The record is damaged.") for factor in person.damaged]
        activity = [(moment_text(each.time), describe_event(each), describe_detail(each)) for each in self.events]
        return Document(
            f"What we hold about {person.name}",
            byline(settings.kiosk_name),
            [
                "This is everything that our sign-in station holds about you. It is used to check that it is you, and "
                "to record your visits. You may ask us to correct it or to delete it.",
                Heading("Your details"),
                Facts(self.facts()),
                Heading("How you are recognised"),
                Facts(ways) if ways else "Nothing is enrolled.",
                f"{NOT_HELD} {TEMPLATE_EXPLAINED}",
                Heading("Your activity"),
                f"Each entry is kept for {counted(settings.activity_days, 'day')}. The newest comes first.",
                Table(("When", "What happened", "Details"), activity, "There is none."),
            ],
        )

    def facts(self) -> list[tuple[str, str]]:
        person, consent = self.person, self.person.consent
        return [
            ("Name", person.name),
            ("Member number", person.number or "None"),
            *([("Earlier names and numbers", ", ".join(self.formerly))] if self.formerly else []),
            ("Last day", day_text(person.until) if person.until else "None"),
            ("Suspended", "Yes" if person.suspended else "No"),
            *([("Staff", "Yes")] if person.staff else []),
            ("How you agreed", f"{consent.how}, on {day_text(consent.at)}" if consent else "Not recorded"),
            *([("Login account", person.account)] if person.account else []),
            ("Our reference", person.id[:SHORT_ID]),
        ]

    def text(self) -> str:
        return self.document().text()

    def export(self, path: Path) -> None:
        self.document().export(path)


def dossier_of(session: Session, person: PersonRecord) -> Dossier:
    theirs = events(session, Selection(person_id=person.subject.hex()))
    return Dossier(
        view(session, person), theirs, read_settings(session), [*person.former_names, *person.former_numbers]
    )


def _described(enrolment: Enrolment) -> Iterator[str]:
    with_pin = ", with a PIN" if enrolment.pin and enrolment.engine else ""
    yield f"Enrolled on {day_text(enrolment.enrolled_at)}{with_pin}."
    if enrolment.revoked_at:
        yield f"Revoked on {day_text(enrolment.revoked_at)}, when its template and key were deleted."
        return
    if enrolment.looks > 1:
        yield f"Made from {enrolment.looks} separate captures."
    if enrolment.learned:
        yield f"Updated at {counted(enrolment.learned, 'later visit')}."
    yield f"Its key dates from {day_text(enrolment.key_issued_at)}."
    if enrolment.engine and not enrolment.prompts:
        yield "You are excused from the prompts."
    if enrolment.last_attempt_at:
        failed = f", after {counted(enrolment.failures, 'failure')} in a row" if enrolment.failures else ""
        yield f"Last tried on {day_text(enrolment.last_attempt_at)}{failed}."
