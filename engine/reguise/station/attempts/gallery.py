"""The enrolled faces, held in memory so that they can be searched.

Only enrolments without a PIN can be here, since a PIN is part of the key. All is remembered by the name of an
enrolment's key, which any process changes when it revokes, replaces or reissues the enrolment.
"""

import os
import threading
import weakref
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from reguise.arrays import Array
from reguise.engines.base import Reference
from reguise.engines.catalogue import LISTINGS, load_engine
from reguise.engines.listing import Listing, Modality
from reguise.errors import DamagedRecord, KeyMissing, ModelError
from reguise.protection.translated_rp import TranslatedRP
from reguise.station.attempts.claims import OpenEnrolment
from reguise.station.enrolments.templates import template_of
from reguise.station.records import EnrolmentRecord
from reguise.storage.session import Session
from reguise.storage.store import Store

SHORTLIST = 4
"""The nearest faces by a rough score, which are then scored exactly, each under its own key."""
EXPANDED_AT_ONCE = 32
"""Enough for NumPy to let other threads run, and few enough to stay in the processor's cache."""


@dataclass(slots=True)
class _Face:
    record: EnrolmentRecord
    listing: Listing
    direction: Array
    """Of what was first enrolled, which learning never moves far from."""


@dataclass(frozen=True)
class Match:
    subject: bytes
    score: float
    reference: Reference
    first_score: float
    """Against what was first enrolled."""


class Faces:
    """The faces that one version of one engine enrolled."""

    def __init__(self, faces: Sequence[_Face]) -> None:
        self._faces = faces
        self._directions = np.concatenate([face.direction for face in faces])
        self.listing = faces[0].listing

    def __len__(self) -> int:
        return len(self._faces)

    def nearest(self, store: Store, features: Array, least: float = -np.inf, *, but: bytes = b"") -> list[Match]:
        """The best first, without the subject `but`. A rough score under half of `least` cannot reach it."""
        rough = self._directions @ features.ravel()
        faces = [self._faces[place] for place in np.argsort(-rough)[:SHORTLIST] if rough[place] >= least / 2]
        faces, matches = [face for face in faces if face.record.subject != but], []
        if faces:
            with store.session() as session:
                for face in faces:
                    _catch_up(session, face)
        for opened in (OpenEnrolment(face.record) for face in faces):
            score, first_score = (float(each.scores([features])[0]) for each in (opened.reference, opened.first))
            matches.append(Match(opened.record.subject, score, opened.reference, first_score))
        return sorted(matches, key=lambda match: -match.score)


class Gallery:
    """One for each open store: see `gallery_of`."""

    def __init__(self) -> None:
        self._faces: dict[str, _Face | None] = {}
        self._searchable: list[Faces] = []
        self._listings: list[Listing] = []
        self._keys_version: bytes | None = None
        self._lock = threading.Lock()

    def faces(self, store: Store) -> list[Faces]:
        """As they are now, the engine with the most people first. Only what has changed is read."""
        with self._lock:
            listings = [e for e in LISTINGS if e.modality is Modality.FACE and not e.teaching and e.installed]
            if listings != self._listings:  # Models were installed, so faces that were passed over can be searched.
                self._listings, self._faces, self._keys_version = listings, {}, None
            with store.session() as session:
                if (version := session.keys_version()) == self._keys_version and version:
                    return self._searchable
                names = session.keyed(Modality.FACE)
            faces = {name: self._faces[name] for name in names & self._faces.keys()}
            expanding: list[Future[dict[str, _Face]]] = []
            with ThreadPoolExecutor(os.cpu_count()) as pool:  # Keys are expanded while the next ones are read.

                def read(session: Session, batch: Sequence[str]) -> None:
                    for start in range(0, len(batch), EXPANDED_AT_ONCE):
                        records = {name: _without_pin(session, name) for name in batch[start:][:EXPANDED_AT_ONCE]}
                        faces.update(dict.fromkeys(records))
                        expanding.append(pool.submit(_expanded, records, listings))

                store.in_batches(list(names - faces.keys()), read)
            faces |= {name: face for some in expanding for name, face in some.result().items()}
            by_engine: dict[Listing, list[_Face]] = {}
            for face in filter(None, faces.values()):
                by_engine.setdefault(face.listing, []).append(face)
            self._searchable = sorted(map(Faces, by_engine.values()), key=len, reverse=True)
            self._faces, self._keys_version = faces, version
            return self._searchable


_GALLERIES = weakref.WeakKeyDictionary[Store, Gallery]()


def gallery_of(store: Store) -> Gallery:
    return _GALLERIES.setdefault(store, Gallery())


def _without_pin(session: Session, key_name: str) -> EnrolmentRecord | None:
    head = session.head_keyed_by(key_name)
    if head and not EnrolmentRecord.of(head).pin:
        with suppress(DamagedRecord, KeyMissing):
            whole = session.get(head.kind, head.subject, whole=True)
            return EnrolmentRecord.of(whole) if whole else None
    return None


def _catch_up(session: Session, face: _Face) -> None:
    """Learning changes a record and not its key's name, so what is remembered of it may be out of date."""
    old = face.record
    with suppress(DamagedRecord, KeyMissing):
        head = session.get(old.factor, old.subject)
        now = head and EnrolmentRecord.of(head)
        if now and now.template_digest == old.template_digest and now.learned_nonce != old.learned_nonce:
            face.record = EnrolmentRecord.of(session.get(old.factor, old.subject, whole=True) or old.record())


def _expanded(records: Mapping[str, EnrolmentRecord | None], listings: Sequence[Listing]) -> dict[str, _Face]:
    """Those that are on one of these engines, if it can be loaded."""
    faces: dict[str, _Face] = {}
    for listing in listings:
        own = {name: r for name, r in records.items() if r and (r.engine, r.version) == (listing.name, listing.version)}
        with suppress(ModelError):
            if own and isinstance(scheme := load_engine(listing.name, listing.version).scheme, TranslatedRP):
                templates, keys = zip(*map(template_of, own.values()), strict=True)
                directions = scheme.rough_directions([key.derive() for key in keys], np.stack(templates))
                faces |= {name: _Face(own[name], listing, each) for name, each in zip(own, directions, strict=True)}
    return faces
