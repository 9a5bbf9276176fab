"""Who in a backup is who at the station, and who would clash with someone else here."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping

from reguise.station.members.editing import clash, rival_labels
from reguise.station.records import PersonRecord

IDENTIFYING = ("name", "number", "account")


def local_ids(ours: Mapping[bytes, PersonRecord], theirs: list[PersonRecord], related: bool) -> dict[bytes, bytes]:
    """The id at this station of each person in a backup. Those who are left out may or may not be someone here.

    An id is random, and so proves descent from one record, unless it dates from format 1. Then `origins` decide. Where
    one side has none, it counts whether the two stations are `related` by any shared past.
    """
    by_origin = {origin: subject for subject, person in ours.items() for origin in person.origins}
    found = {}
    for person in theirs:
        own = ours.get(person.subject)
        if same := next((by_origin[origin] for origin in person.origins if origin in by_origin), None):
            found[person.subject] = same
        elif own is None or not (own.origins or person.origins):
            found[person.subject] = person.subject
        elif not (own.origins and person.origins):
            found |= {person.subject: person.subject} if related or own.removed else {}
        elif (own.first_origin_known and person.first_origin_known) or _numbered_apart(own, person):
            found[person.subject] = hashlib.sha256(person.subject + str(min(person.origins)).encode()).digest()
    return found


def _numbered_apart(one: PersonRecord, other: PersonRecord) -> bool:
    numbers = [{person.number, *person.former_numbers} - {None} for person in (one, other)]
    return all(numbers) and numbers[0].isdisjoint(numbers[1])


def clashes(
    everyone: Mapping[bytes, PersonRecord], ours: Mapping[bytes, PersonRecord], theirs: Mapping[bytes, PersonRecord]
) -> dict[bytes, tuple[str, PersonRecord]]:
    """Of those whom a merge would add or call otherwise: what each would share with someone else, and with whom.

    `everyone` is as after the merge. Two people who are just as in the backup are not this merge's doing.
    """
    index = defaultdict[str, list[PersonRecord]](list)
    for person in everyone.values():
        for label in person.labels():
            index[label].append(person)

    def as_in(side: Mapping[bytes, PersonRecord], person: PersonRecord) -> bool:
        known = side.get(person.subject)
        return known is not None and all(known.value(detail) == person.value(detail) for detail in IDENTIFYING)

    found = {}
    for person in everyone.values():
        if person.removed or as_in(ours, person):
            continue
        for other in (other for label in rival_labels(person) for other in index[label]):
            inherited = other.subject == person.subject or (as_in(theirs, person) and as_in(theirs, other))
            if not inherited and (cause := clash(person, other)):
                found[person.subject] = str(cause.arguments["what"]), other
    return found
