"""Identification: finding whose face this is, among those that are enrolled without a PIN."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import cast

from reguise.engines.base import CaptureOptions, Purpose, Sample
from reguise.engines.catalogue import default_engine, load_engine
from reguise.engines.listing import Modality
from reguise.errors import Cause, Locked, NotAcquired, NotEnrolled
from reguise.face.engines.base import FaceEngine
from reguise.station.attempts import running
from reguise.station.attempts.gallery import Faces, Match, gallery_of
from reguise.station.attempts.lockout import IDENTIFY_LOCKOUT, lockout_of
from reguise.station.attempts.policy import Attempt, Outcome, ways_in
from reguise.station.attempts.sources import Given, for_another
from reguise.station.history.activity import Action, event, save
from reguise.station.members import people
from reguise.station.records import PersonRecord, read_settings
from reguise.storage.session import Session
from reguise.storage.store import Store

FACES_ONLY = Cause("faces-only", "Only a face can be identified. A voice needs a name or a number.")
NOT_IDENTIFIED = Cause("not-identified", "The face was not recognised.")
CLOSE_SECOND = Cause("close-second", "The face could be that of more than one person. Give a name or a number.")


@dataclass(frozen=True)
class _Search:
    """One engine's part of the search."""

    engine: FaceEngine
    samples: Sequence[Sample]
    nearest: list[Match]
    people: int
    """On every engine, since an outsider could be taken for any of them."""

    @property
    def threshold(self) -> float:
        """The least that any attempt needs."""
        return self.engine.identification_threshold(self.people)

    @property
    def found(self) -> bool:
        return self.nearest[0].score >= self.threshold

    @property
    def close(self) -> bool:
        best, *others = self.nearest
        return any(best.score - other.score < self.engine.identification_margin for other in others)


def identify(store: Store, sources: Given, action: Action = Action.IDENTIFY) -> Attempt:
    """At the kiosk, only someone whom its rules admit on their face alone is named. A refusal names nobody."""
    try:
        with store.session() as session:
            IDENTIFY_LOCKOUT.require_open(session)
        searches, spoof = _searches(store, sources)
        with store.session() as session:
            IDENTIFY_LOCKOUT.count_failure(session)
            found = [search for search in searches if search.found]
            cause = CLOSE_SECOND if len(found) > 1 or any(search.close for search in found) else spoof
            with suppress(NotEnrolled):  # It was revoked since the search.
                if found and not cause and (attempt := _confirm(store, session, found[0], action)) is not None:
                    return attempt
            cause = cause or NOT_IDENTIFIED
            save(session, event(action, None, Modality.FACE, Outcome.REJECTED, cause))
        refused = Attempt("", Outcome.REJECTED, reason=str(cause), cause=cause.code)
        for best in (found or searches)[:1]:
            refused = replace(refused, score=best.nearest[0].score, threshold=best.threshold, engine=best.engine.name)
        return refused
    except (NotAcquired, Locked) as error:
        return running.cut_short(store, error, sources, action, None, Modality.FACE)


def _searches(store: Store, sources: Given) -> tuple[list[_Search], Cause | None]:
    before = gallery_of(store).faces(store)
    first = _engine_of(before[0]) if before else cast(FaceEngine, load_engine(default_engine(Modality.FACE)))
    samples, spoof = running.present(
        store, first, sources, CaptureOptions(Purpose.VERIFY), IDENTIFY_LOCKOUT.count_failure
    )
    gallery, searches = gallery_of(store).faces(store), []
    for faces in [] if spoof else gallery:
        engine = _engine_of(faces)
        with suppress(NotAcquired):
            own = samples if engine is first else for_another(engine, sources, samples)
            nearest = faces.nearest(engine.features(own, Purpose.VERIFY))
            searches.append(_Search(engine, own, nearest, sum(map(len, gallery))))
    return searches, spoof


def _confirm(store: Store, session: Session, search: _Search, action: Action) -> Attempt | None:
    """Verify the person who was found, as they are now. None unless that proves who they are."""
    person = PersonRecord.read(session, search.nearest[0].subject)
    if person is None or person.removed:
        return None
    enrolment = people.active_record(session, person, Modality.FACE)
    if enrolment.pin or (enrolment.engine, enrolment.version) != (search.engine.name, search.engine.version):
        return None
    if action is not Action.IDENTIFY:
        ways = ways_in(people.view(session, person), read_settings(session))
        if not any(len(way) == 1 and way[0].modality is Modality.FACE for way in ways):
            return None
    probe = running.Probe(store, person, enrolment, None)
    probe.samples, probe.counted = search.samples, True
    score = probe.score(session)
    threshold = search.engine.identification_threshold(search.people, score.comparison.threshold)
    score = replace(score, comparison=replace(score.comparison, threshold=threshold))
    if not score.comparison.matches:
        return None
    lockout_of(person.subject, Modality.FACE).require_open(session)
    decision = running.conclude(session, action, person, [score], [Modality.FACE], IDENTIFY_LOCKOUT.passed())
    return running.attempt_of(person, enrolment, decision, score)


def _engine_of(faces: Faces) -> FaceEngine:
    return cast(FaceEngine, load_engine(faces.listing.name, faces.listing.version))
