"""Templates and their keys: to and from an enrolment's record, reading many at once, and reissuing them."""

import hashlib
import secrets
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reguise.arrays import Array
from reguise.errors import DamagedRecord, KeyMissing
from reguise.protection.keys import Key, PresentedKey
from reguise.protection.layers import OFFSET_SCALE, rekey, rewrap
from reguise.protection.matrices import normals
from reguise.station.history.activity import Action, event, save
from reguise.station.members import people
from reguise.station.members.people import Enrolment, Who
from reguise.station.records import FACTORS, EnrolmentRecord, Factor, PersonRecord
from reguise.storage.session import Session
from reguise.storage.store import Progress, Store

DIGEST_BYTES = 36
_STORED = "<f8"

Held = tuple[PersonRecord, EnrolmentRecord]
Faults = list[DamagedRecord | KeyMissing]


@dataclass(frozen=True)
class Reissued:
    enrolments: Sequence[Enrolment]
    problems: Sequence[str]
    """A sentence for each enrolment that could not be read, and so was not reissued."""


def with_template(record: EnrolmentRecord, template: Array, key: Key, learned: Array | None = None) -> EnrolmentRecord:
    """Under a key that is new. `learned` is what attempts have taught it, under the same key."""
    body = template.astype(_STORED).tobytes()
    digest, shape = hashlib.shake_256(body).hexdigest(DIGEST_BYTES), list(template.shape)
    record = replace(
        record, shape=shape, template_digest=digest, key_issued_at=time.time(), template=body, key=key.to_bytes()
    )
    return record if learned is None else with_learned(record, learned)


def with_learned(record: EnrolmentRecord, learned: Array) -> EnrolmentRecord:
    """It follows the first template in the body. A fresh mask each time hides how two versions differ."""
    (first, key), nonce = template_of(record), secrets.token_hex(16)
    body = np.stack([first, learned + _mask(key, nonce, first)]).astype(_STORED).tobytes()
    return replace(record, learned_nonce=nonce, template=body)


def template_of(record: EnrolmentRecord) -> tuple[Array, Key]:
    """The template as it was enrolled."""
    assert record.key is not None
    return _matrices(record)[0], Key.from_bytes(record.key)


def learned_of(record: EnrolmentRecord) -> Array | None:
    (_, key), (first, *learned) = template_of(record), _matrices(record)
    return learned[0] - _mask(key, record.learned_nonce, first) if learned else None


def reissued(record: EnrolmentRecord) -> EnrolmentRecord:
    """The same enrolment under a new wrap. This needs neither the engine, the person nor the PIN."""
    old = template_of(record)[1]
    new = old.reissued()
    return _moved(record, new, lambda template: rewrap(template, old.wrap, new.wrap))


def under_new_pin(record: EnrolmentRecord, old: PresentedKey, pin: str) -> EnrolmentRecord:
    """The same enrolment under a new key and PIN, which no earlier key or PIN helps to open. `old` must open it."""
    key, new = Key.under_new_pin(old.secret, pin)
    return _moved(record, key, lambda template: rekey(template, old, new))


def _moved(record: EnrolmentRecord, key: Key, move: Callable[[Array], Array]) -> EnrolmentRecord:
    learned = learned_of(record)
    return with_template(record, move(template_of(record)[0]), key, None if learned is None else move(learned))


def _matrices(record: EnrolmentRecord) -> Array:
    assert record.template is not None
    return np.frombuffer(record.template, _STORED).reshape(-1, *record.shape)


def _mask(key: Key, nonce: str, like: Array) -> Array:
    return OFFSET_SCALE * normals(key.wrap, f"learned/{nonce}", like.shape)


def reissue(store: Store, who: Who, only: Factor | None) -> Reissued:
    with store.session() as session:
        person = people.find(session, who)
        factors = people.active_factors(session, person, only)
        old, faults = _read_whole(session, [(person, factor) for factor in factors])
        if not old:
            raise faults[0]
        new = [reissued(record) for _, record in old]
        save(session, *(record.record() for record in new), *(event(Action.REISSUE, person, r.factor) for r in new))
    return Reissued([people.enrolment_of(person, record) for record in new], list(map(str, faults)))


def reissue_all(store: Store, progress: Progress) -> Reissued:
    """Reissue a batch at a time, so that a kiosk keeps working, and then replace the store key."""

    def reissue_batch(session: Session, old: list[Held]) -> list[Held]:
        new = [(person, reissued(record)) for person, record in old]
        session.commit(*(record.record() for _, record in new))
        return new

    done, faults = every_active(store, progress, reissue_batch)
    with store.session() as session:
        dropped = session.replace_store_key()
        save(session, event(Action.REISSUE, detail=f"Everybody's enrolments ({len(done):,}), and the store key."))
    lost = [f"Damaged records that were dropped with the old store key: {dropped:,}."] if dropped else []
    return Reissued([people.enrolment_of(*held) for held in done], [*map(str, faults), *lost])


def every_active(
    store: Store,
    progress: Progress | None = None,
    change: Callable[[Session, list[Held]], list[Held]] = lambda _, batch: batch,
) -> tuple[list[Held], Faults]:
    """Read each enrolment whole, so that a damaged one takes down only itself. `change` runs on each batch."""
    records: list[Held] = []
    faults: Faults = []
    with store.session() as session:
        known = {
            record.subject: PersonRecord.of(record) for record in session.headers_even_if_damaged(PersonRecord.KIND)
        }
        places = [
            (known[r.subject], f) for f in FACTORS for r in session.headers_even_if_damaged(f) if r.subject in known
        ]
        order = session.vault_order()
        places.sort(key=lambda place: order(place[1], place[0].subject))

    def read(session: Session, batch: Sequence[tuple[PersonRecord, Factor]]) -> None:
        whole, failed = _read_whole(session, batch)
        records.extend(change(session, whole))
        faults.extend(failed)

    store.in_batches(places, read, progress)
    return records, faults


def _read_whole(session: Session, places: Iterable[tuple[PersonRecord, Factor]]) -> tuple[list[Held], Faults]:
    records: list[Held] = []
    faults: Faults = []
    for person, factor in places:
        try:
            if session.has(factor, person.subject, keyed=True):
                records.append((person, people.active_record(session, person, factor, whole=True)))
        except (DamagedRecord, KeyMissing) as fault:
            faults.append(fault)
    return records, faults
