"""Joining two activity logs."""

import heapq
from collections import defaultdict, deque
from collections.abc import Iterable

from reguise.storage.records import Fields, LogLine


def identity(fields: Fields) -> tuple[object, ...]:
    """What stays the same when an event's person is forgotten."""
    return fields["time"], fields["action"], fields["modality"], fields["outcome"]


def joined(ours: list[LogLine], theirs: Iterable[Fields]) -> tuple[list[Fields], list[Fields]]:
    """Both logs as one, oldest first, and the events that only theirs had. A name that either has dropped stays out."""
    unmatched, kept, gained = defaultdict[object, deque[int]](deque), [line.fields for line in ours], list[Fields]()
    for place, fields in enumerate(kept):
        unmatched[identity(fields)].append(place)
    for fields in theirs:
        if not (places := unmatched.get(identity(fields))):
            gained.append(fields)
        elif kept[place := places.popleft()]["name"] and not fields["name"] and not fields.get("person_id"):
            kept[place] = {**kept[place], "name": ""}
    return list(heapq.merge(kept, gained, key=lambda fields: fields["time"])), gained


def rewritten(ours: list[LogLine], wanted: list[Fields]) -> list[LogLine]:
    """The changes that make the log read as `wanted`, which is no shorter. Its lines keep their order by number."""
    changed = [LogLine(new, old.number) for old, new in zip(ours, wanted, strict=False) if new != old.fields]
    return [*changed, *map(LogLine, wanted[len(ours) :])]
