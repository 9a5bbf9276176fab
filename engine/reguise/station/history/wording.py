"""Events in plain words, for people who will never see the log's codes."""

from reguise.engines.catalogue import ENGINES
from reguise.station.history.activity import Action, Event

_DONE: dict[str, str] = {
    Action.ENROLL: "Enrolled",
    Action.VERIFY: "Recognised",
    Action.IDENTIFY: "Recognised",
    Action.KIOSK: "Let in",
    Action.RESUME: "Came back to a visit",
    Action.VISIT: "Left",
    Action.LOGIN: "Logged in",
    Action.TEST: "Passed a test",
    Action.STAFF: "Signed in as staff",
    Action.INVITE: "Invited to enrol",
    Action.EDIT: "Details changed",
    Action.PIN: "PIN changed",
    Action.REISSUE: "Given a new key",
    Action.REVOKE: "Enrolment deleted",
    Action.REMOVE: "Removed",
    Action.UNLOCK: "Unlocked",
    Action.SETTING: "Setting changed",
    Action.OPERATOR: "Operator's access",
    Action.BACKUP: "Backed up",
    Action.RESTORE: "Restored",
}
_TRIED: dict[str, str] = {
    Action.ENROLL: "Enrolment",
    Action.PIN: "Change of PIN",
    Action.TEST: "Test",
    Action.OPERATOR: "Operator's access",
    Action.LOGIN: "Login",
    Action.STAFF: "Staff sign-in",
    Action.INVITE: "Invitation",
}
_FAILED = {
    "rejected": "refused",
    "not-acquired": "could not be checked",
    "locked": "locked out",
    "cancelled": "cancelled",
    "error": "station fault",
}


def describe_event(event: Event) -> str:
    """What happened, in a few words, such as "Let in (face)"."""
    if failed := _FAILED.get(event.outcome):
        what = f"{_TRIED[event.action]}: {failed}" if event.action in _TRIED else failed.capitalize()
    else:
        what = _DONE.get(event.action, event.action.replace("-", " ").capitalize())
    return f"{what} ({event.modality.replace('pin', 'PIN')})" if event.modality else what


def describe_detail(event: Event) -> str:
    """The log names engines by their ids, and gives a visit's length in seconds."""
    if event.action == Action.ENROLL:
        return ", ".join(ENGINES[part].title if part in ENGINES else part for part in event.detail.split(", "))
    if event.seconds:
        hours, minutes = divmod(round(event.seconds / 60), 60)
        lasted = f"{hours} h {minutes} min" if hours else f"{minutes} min" if minutes else "under a minute"
        return f"Stayed {lasted}. {event.detail}".strip()
    return event.detail
