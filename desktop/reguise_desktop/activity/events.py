"""Events as the columns of a table, in the window's words."""

from reguise.frontend import PIN_ONLY, Action, Event, describe_detail, moment_text, with_number
from reguise_desktop.settings.titles import title_of, value_text
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.table import Column

_TITLES: dict[str, str] = {Action.ENROLL: "Enrol", Action.PIN: "PIN"}
_TONES = {"accepted": Tone.GOOD, "rejected": Tone.BAD, "locked": Tone.BAD, "error": Tone.BAD, "done": Tone.MUTED}


def action_title(action: str) -> str:
    return _TITLES.get(action, action.capitalize())


def _action(event: Event) -> str:
    factors = event.modality.replace(PIN_ONLY, "PIN").replace(" and ", ", ")
    return f"{action_title(event.action)}: {factors}" if factors else action_title(event.action)


def _detail(event: Event) -> str:
    """The log names settings by their keys, which are for scripts."""
    if event.action == Action.SETTING and " = " in event.detail:
        key, _, value = event.detail.partition(" = ")
        return f"{title_of(key)}: {value_text(key, value)}"
    return describe_detail(event)


TIME = Column("Time", lambda e: moment_text(e.time), "00 May 0000, 00:00", lambda _: "muted")
ACTION = Column("Action", _action, "Reissue: voice")
NAME = Column("Name", lambda e: with_number(e.name, e.member), "n" * 19)
OUTCOME = Column(
    "Outcome",
    lambda e: "No sample" if e.outcome == "not-acquired" else e.outcome.replace("-", " ").capitalize(),
    "No sample",
    lambda e: _TONES.get(e.outcome, Tone.WARNING),
)
DETAIL = Column("Detail", _detail, shade=lambda _: "muted", folds=True)
