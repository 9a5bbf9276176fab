"""Whose face may log in to a Linux account. It must be enough alone, since PAM asks for no PIN."""

import time

from reguise.engines.listing import Modality
from reguise.errors import Cause
from reguise.settings import Settings
from reguise.station.attempts import policy
from reguise.station.attempts.lockout import FREE_UNANSWERED, lockout_of
from reguise.station.members import people
from reguise.station.members.people import Person
from reguise.station.records import PersonRecord, account_label
from reguise.storage.store import Store

NO_FACE_ENROLLED = Cause("login-no-face", "No face is enrolled.")
NOT_ENOUGH_ALONE = Cause(
    "login-too-weak", "The face enrolment has or needs a PIN, or skips the prompts, so it cannot log anyone in."
)


def obstacle(person: Person) -> Cause | None:
    """Why no attempt is made. Suspension, the last day and the lockout are decided in the attempt, and logged."""
    face = person.enrolment(Modality.FACE)
    if face is None:
        return NO_FACE_ENROLLED
    if face.pin or face.needs_pin or not face.prompts:
        return NOT_ENOUGH_ALONE
    return policy.MODELS_NEEDED if face.lacks_models else None


def standing(person: Person) -> Cause | None:
    """Why they cannot log in today, for the operator."""
    return obstacle(person) or policy.obstacle(person, Settings())


def person_for(store: Store, account: str) -> Person | None:
    """The person who may try. A restore can leave two with one account, and then neither may.

    Someone who keeps choosing the password is not prompted for a while, since sitting still again would be a failure.
    """
    with store.session() as session:
        found = session.find(account_label(account))
        if len(found) != 1 or not found[0].head:
            return None
        tally = lockout_of(found[0].subject, Modality.FACE).read(session)
        if len(tally.unanswered_lately(time.time())) >= FREE_UNANSWERED:
            return None
        person = people.view(session, PersonRecord.of(found[0]))
    return None if obstacle(person) else person
