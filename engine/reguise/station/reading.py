"""Reading many enrolments whole, so that a damaged one takes down only itself."""

import time
from collections.abc import Callable, Iterable

from reguise.engines.catalogue import Modality
from reguise.errors import DamagedRecord, KeyMissing
from reguise.station.names import Name
from reguise.station.people import active_record
from reguise.storage.records import Record
from reguise.storage.session import Session
from reguise.storage.store import LOCK_POLL_SECONDS, Store

BATCH_SECONDS = 0.3
Faults = list[DamagedRecord | KeyMissing]


def read_whole(session: Session, places: Iterable[tuple[Name, Modality]]) -> tuple[list[Record], Faults]:
    records: list[Record] = []
    faults: Faults = []
    for name, modality in places:
        try:
            if session.has(modality, name.subject, keyed=True):
                records.append(active_record(session, name, modality, whole=True))
        except (DamagedRecord, KeyMissing) as fault:
            faults.append(fault)
    return records, faults


def every_active(
    store: Store,
    progress: Callable[[float], None],
    change: Callable[[Session, list[Record]], list[Record]] = lambda _, batch: batch,
) -> tuple[list[Record], Faults]:
    """Read in batches, sized so that others wait only briefly for the store. `change` runs in each one's session."""
    records: list[Record] = []
    faults: Faults = []
    with store.session() as session:
        places = [(Name(head.head["name"], head.subject), m) for m in Modality for head in session.heads(m)]
    done, size = 0, 4
    while done < len(places):
        with store.session() as session:
            start = time.monotonic()
            batch, failed = read_whole(session, places[done : done + size])
            records += change(session, batch)
            faults += failed
            quick = time.monotonic() - start < BATCH_SECONDS
        done += size
        size = size * 2 if quick else max(1, size // 2)
        progress(min(1.0, done / len(places)))
        if done < len(places):
            time.sleep(2 * LOCK_POLL_SECONDS)  # The lock has no queue: whoever waits for it needs a gap.
    return records, faults
