"""Revoking enrolments, removing people, and clearing a lockout."""

import time
from contextlib import suppress

from reguise.engines.catalogue import Modality
from reguise.errors import DamagedRecord
from reguise.station.activity import Action, event, save
from reguise.station.lockout import counter_of
from reguise.station.names import Name
from reguise.station.people import active_modalities, known_as, removal_kind, require_known
from reguise.storage.records import Change, Deletion, Record
from reguise.storage.session import Session
from reguise.storage.store import Store


def revoke(store: Store, name: Name, only: Modality | None) -> list[Modality]:
    with store.session() as session:
        modalities, shown = active_modalities(session, name, only), known_as(session, name)
        changes = [change for modality in modalities for change in _revocation(session, name, modality)]
        save(session, *changes, *(event(Action.REVOKE, shown, modality) for modality in modalities))
    return modalities


def remove(store: Store, name: Name) -> None:
    with store.session() as session:
        require_known(session, name)
        changes = [change for modality in Modality for change in _removal(name, modality)]
        save(session, *changes, event(Action.REMOVE, known_as(session, name)))


def unlock(store: Store, name: Name) -> None:
    with store.session() as session:
        require_known(session, name)
        cleared = [counter_of(name.subject, modality).cleared() for modality in Modality]
        save(session, *cleared, event(Action.UNLOCK, known_as(session, name)))


def _revocation(session: Session, name: Name, modality: Modality) -> list[Change]:
    """The record's head stays, without its template or key. A damaged one cannot stay."""
    with suppress(DamagedRecord):
        if record := session.get(modality, name.subject):
            return [Record(modality, name.subject, {**record.head, "picture": "", "revoked_at": time.time()})]
    return _removal(name, modality)


def _removal(name: Name, modality: Modality) -> list[Change]:
    return [
        Deletion(modality, name.subject),
        counter_of(name.subject, modality).cleared(),
        Record(removal_kind(modality), name.subject, {}),
    ]
