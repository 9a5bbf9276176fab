"""How much the station was used, by day and by person, and who was refused and why."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from reguise.spreadsheet import write_csv
from reguise.station.attempts.policy import NO_MATCH, Outcome
from reguise.station.documents import Block, Document, Facts, Heading, Table, day_text
from reguise.station.history.activity import Action, Event
from reguise.station.inputs import with_number

ATTEMPTS = (Action.KIOSK, Action.VERIFY, Action.IDENTIFY, Action.LOGIN)
"""The actions that admit someone."""
REFUSED = (Outcome.REJECTED, Outcome.NOT_ACQUIRED, Outcome.LOCKED)
"""Any other outcome, such as a command that failed to start, is no refusal of the member."""
LEAST_MISSES, LEAST_MISSED_SHARE = 3, 0.25
"""Someone whose face or voice fails to match this often should enrol again."""
LONGEST_FILLED = timedelta(days=3660)
UNNAMED = "Unknown or removed"
REPORT_COLUMNS = ("section", "day", "name", "number", "cause", "visits", "hours", "refusals")


@dataclass
class Use:
    """A visit is an admission. Its hours count on the day that it began."""

    day: date | None = None
    name: str = ""
    number: str = ""
    person_id: str = ""
    visits: int = 0
    hours: float = 0.0
    refusals: int = 0
    misses: int = 0
    """Refusals because the face, the voice or the PIN did not match."""

    @property
    def label(self) -> str:
        return with_number(self.name, self.number)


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
    start: date | None = None
    end: date | None = None
    """The first and the last day that were asked for."""

    @property
    def visitors(self) -> int:
        """How many members came."""
        return sum(bool(use.person_id and use.visits) for use in self.people)

    def document(self, owner: str = "") -> Document:
        used = [use.day for use in self.days if use.day]
        last = self.end or max([date.today(), *used])
        period = " to ".join(dict.fromkeys(map(day_text, (self.start or min([last, *used]), last))))
        counts = "Visits", "Hours", "Refusals"
        blocks: list[Block] = [
            Facts([("Members who came", f"{self.visitors:,}"), *zip(counts, _counts(self.total), strict=True)]),
            "A visit is each time that someone was let in. A refusal is each time that someone was turned away.",
            Heading("Why people were refused"),
            Table(("Cause", "Times"), [(r.example or r.cause, f"{r.count:,}") for r in self.refusals], "Nobody was."),
        ]
        if self.enrol_again:
            often = [(use.label, f"{use.misses:,}", f"{use.visits:,}") for use in self.enrol_again]
            blocks += [Heading("Should enrol again"), Table(("Name", "Not recognised", "Visits"), often)]
        if self.days:
            days = [(f"{use.day:%a} {day_text(use.day)}", *_counts(use)) for use in self.days if use.day]
            blocks += [Heading("By day"), Table(("Day", *counts), days)]
            blocks += [Heading("By person"), Table(("Name", *counts), [(u.label, *_counts(u)) for u in self.people])]
        return Document("Report of visits", " · ".join(filter(None, (owner, period))), blocks)

    def export(self, path: Path) -> None:
        def row(section: str, use: Use) -> tuple[object, ...]:
            return section, str(use.day or ""), use.name, use.number, "", use.visits, round(use.hours, 2), use.refusals

        rows = [row("total", self.total), *(row("day", use) for use in self.days)]
        rows += [row("person", use) for use in self.people]
        rows += [("refusal", "", "", "", refused.cause, "", "", refused.count) for refused in self.refusals]
        write_csv(path, REPORT_COLUMNS, [*rows, *(row("enrol again", use) for use in self.enrol_again)], for_excel=True)


def report(events: Iterable[Event], start: date | None = None, end: date | None = None) -> Report:
    """A visit's length is logged when it ends, so give the events after `end` too."""
    total, days, members = Use(), dict[date, Use](), dict[str, Use]()
    causes, examples = Counter[str](), defaultdict[str, str](str)
    for event in events:
        admitted = event.action in ATTEMPTS and event.outcome == Outcome.ACCEPTED
        refused = event.action in ATTEMPTS and event.outcome in REFUSED
        day = (event.time - timedelta(seconds=event.seconds)).astimezone().date()
        if not ((admitted or refused or event.action == Action.VISIT) and (start or day) <= day <= (end or day)):
            continue
        person = Use(name=event.name or UNNAMED, number=event.member, person_id=event.person_id)
        for use in total, days.setdefault(day, Use(day)), members.setdefault(event.person_id or event.name, person):
            use.visits += admitted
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
        start,
        end,
    )


def _counts(use: Use) -> tuple[str, str, str]:
    return f"{use.visits:,}", f"{use.hours:,.1f}", f"{use.refusals:,}"
