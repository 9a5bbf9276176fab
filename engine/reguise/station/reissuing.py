"""Putting templates under new keys, with no capture and no PIN."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from reguise.engines.catalogue import Modality
from reguise.station.activity import Action, event, save
from reguise.station.names import Name
from reguise.station.people import Enrolment, active_modalities, enrolment_of
from reguise.station.reading import every_active, read_whole
from reguise.station.templates import reissued
from reguise.storage.records import Record
from reguise.storage.session import Session
from reguise.storage.store import Store


@dataclass(frozen=True)
class Reissued:
    enrolments: Sequence[Enrolment]
    problems: Sequence[str]
    """A sentence for each enrolment that could not be read, and so was not reissued."""


def reissue(store: Store, name: Name, only: Modality | None) -> Reissued:
    with store.session() as session:
        old, errors = read_whole(session, [(name, modality) for modality in active_modalities(session, name, only)])
        if not old:
            raise errors[0]
        new = list(map(reissued, old))
        save(session, *new, *(event(Action.REISSUE, record.head["name"], record.kind) for record in new))
    return Reissued(list(map(enrolment_of, new)), list(map(str, errors)))


def reissue_all(store: Store, progress: Callable[[float], None]) -> Reissued:
    """Reissue a batch at a time, so that a kiosk keeps working, and then replace the store key."""
    done, errors = every_active(store, progress, _reissue_batch)
    with store.session() as session:
        dropped = session.replace_store_key()
        save(session, event(Action.REISSUE, detail=f"Everybody's enrolments ({len(done):,}), and the store key."))
    lost = [f"Damaged records that were dropped with the old store key: {dropped:,}."] if dropped else []
    return Reissued(list(map(enrolment_of, done)), [*map(str, errors), *lost])


def _reissue_batch(session: Session, old: list[Record]) -> list[Record]:
    new = list(map(reissued, old))
    session.commit(*new)
    return new
