"""What the station can tell: how much it was used, and everything that it holds on one person."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path

from reguise.files import exporting
from reguise.plurals import counted
from reguise.spreadsheet import write_csv
from reguise.station.attempts.policy import NO_MATCH, Outcome
from reguise.station.history.activity import Action, Event
from reguise.station.members.people import Enrolment, Person

ATTEMPTS = (Action.KIOSK, Action.VERIFY, Action.IDENTIFY, Action.LOGIN)
LEAST_MISSES, LEAST_MISSED_SHARE = 3, 0.25
"""Someone whose face or voice fails to match this often should enrol again."""
LONGEST_FILLED = timedelta(days=3660)
UNNAMED = "Unknown or removed"
REPORT_COLUMNS = ("section", "day", "name", "number", "cause", "visits", "hours", "refusals")


@dataclass
class Use:
    """A visit is an accepted attempt. Its hours count on the day that it began."""

    day: date | None = None
    name: str = ""
    number: str = ""
    person_id: str = ""
    visits: int = 0
    hours: float = 0.0
    refusals: int = 0
    misses: int = 0
    """Refusals because the face, the voice or the PIN did not match."""


@dataclass(frozen=True)
class Refusals:
    cause: str
    example: str
    """The cause, in words."""
    count: int


@dataclass(frozen=True)
class Report:
    total: Use
    days: list[Use]
    """Every day from the first event to the last."""
    people: list[Use]
    """The most visits first."""
    refusals: list[Refusals]
    enrol_again: list[Use]
    """The members who are refused most."""

    def export(self, path: Path) -> None:
        def row(section: str, use: Use) -> tuple[object, ...]:
            return section, str(use.day or ""), use.name, use.number, "", use.visits, round(use.hours, 2), use.refusals

        rows = [row("total", self.total), *(row("day", use) for use in self.days)]
        rows += [row("person", use) for use in self.people]
        rows += [("refusal", "", "", "", refused.cause, "", "", refused.count) for refused in self.refusals]
        write_csv(path, REPORT_COLUMNS, [*rows, *(row("enrol again", use) for use in self.enrol_again)], for_excel=True)


def report(events: Iterable[Event]) -> Report:
    total, days, members = Use(), dict[date, Use](), dict[str, Use]()
    causes, examples = Counter[str](), defaultdict[str, str](str)
    for event in events:
        if event.action not in (*ATTEMPTS, Action.VISIT):
            continue
        day = (event.time - timedelta(seconds=event.seconds)).astimezone().date()
        person = Use(name=event.name or UNNAMED, number=event.member, person_id=event.person_id)
        refused = event.action != Action.VISIT and event.outcome != Outcome.ACCEPTED
        for use in total, days.setdefault(day, Use(day)), members.setdefault(event.person_id or event.name, person):
            use.visits += event.action != Action.VISIT and not refused
            use.hours += event.seconds / 3600
            use.refusals += refused
            use.misses += event.outcome == Outcome.REJECTED and event.cause in (NO_MATCH.code, "")
        if refused:
            causes[cause := event.cause or event.outcome] += 1
            examples[cause] = examples[cause] or event.detail
    if days and max(days) - min(days) < LONGEST_FILLED:
        every = (min(days) + timedelta(days=n) for n in range((max(days) - min(days)).days))
        days = {day: Use(day) for day in every} | days
    often = [
        use
        for use in members.values()
        if use.person_id and use.misses >= max(LEAST_MISSES, LEAST_MISSED_SHARE * (use.misses + use.visits))
    ]
    return Report(
        total,
        [days[day] for day in sorted(days)],
        sorted(members.values(), key=lambda use: (-use.visits, -use.hours, use.name)),
        [Refusals(cause, examples[cause], count) for cause, count in causes.most_common()],
        sorted(often, key=lambda use: -use.misses),
    )


@dataclass(frozen=True)
class Dossier:
    """Everything that is held on a person."""

    person: Person
    events: Sequence[Event]

    def facts(self) -> list[tuple[str, str]]:
        person, consent = self.person, self.person.consent
        return [
            ("Name", person.name),
            ("Number", person.number or "none"),
            ("Last day", str(person.until or "none")),
            ("Suspended", "yes" if person.suspended else "no"),
            ("Consent", f"{consent.how} ({_when(consent.at)})" if consent else "not recorded"),
            ("Login account", person.account or "none"),
            ("Id", person.id),
            *((_TITLES[e.modality], " ".join(_described(e))) for e in person.enrolments),
            *((_TITLES[factor], "The record is damaged.") for factor in person.damaged),
        ]

    def text(self) -> str:
        """A page to print or save."""
        activity = [
            "  ".join(filter(None, (_when(e.time), e.action, e.modality, e.outcome, e.detail))) for e in self.events
        ]
        facts = [f"{title}: {fact}" for title, fact in self.facts()]
        return "\n".join([*facts, "", NOT_HELD, "", f"Activity ({counted(len(activity), 'event')}):", *activity])

    def export(self, path: Path) -> None:
        with exporting(path, ".txt") as draft:
            draft.write_text(self.text() + "\n", encoding="utf-8")


NOT_HELD = "No picture, recording or PIN is held: only a protected template for each enrolment, and its key."
_TITLES = {"face": "Face", "voice": "Voice", "pin": "PIN alone"}


def _described(enrolment: Enrolment) -> Iterator[str]:
    yield f"Enrolled {_when(enrolment.enrolled_at)}."
    if enrolment.revoked_at:
        yield f"Revoked {_when(enrolment.revoked_at)}, when its template and key were deleted."
        return
    if enrolment.engine:
        method = enrolment.listing.title if enrolment.listing else enrolment.engine
        yield f"{method}, {counted(enrolment.looks, 'look')}, {'with a' if enrolment.pin else 'with no'} PIN."
    yield f"Key issued {_when(enrolment.key_issued_at)}."
    if not enrolment.prompts:
        yield "Excused the liveness prompts."
    if enrolment.last_attempt_at:
        yield f"Last attempt {_when(enrolment.last_attempt_at)}: {counted(enrolment.failures, 'failure')} in a row."


def _when(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"
