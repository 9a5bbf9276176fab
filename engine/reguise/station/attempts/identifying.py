"""Identification: finding whose face this is, among those that are enrolled without a PIN."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from reguise.engines.base import Engine, Purpose
from reguise.engines.catalogue import ENGINES, default_engine, load_engine
from reguise.engines.listing import Modality
from reguise.engines.rule import Verdict, judge
from reguise.errors import Cause, NotAcquired, NotEnrolled
from reguise.station.attempts.claims import Candidate, Claim, Conclude, OpenEnrolment, Probe, Step
from reguise.station.attempts.gallery import gallery_of
from reguise.station.attempts.lockout import IDENTIFY_LOCKOUT
from reguise.station.attempts.policy import Attempt, Outcome, ways_in
from reguise.station.attempts.running import NOT_IDENTIFIED, attempt_at
from reguise.station.attempts.sources import Given, for_another
from reguise.station.history.activity import Action
from reguise.station.members import people
from reguise.station.records import PersonRecord, read_settings
from reguise.storage.session import Session
from reguise.storage.store import Store

FACES_ONLY = Cause("faces-only", "Only a face can be identified. A voice needs a name or a number.")
CLOSE_SECOND = Cause("close-second", "The face could be that of more than one person. Give a name or a number.")


@dataclass(frozen=True)
class _Nearest:
    """The best match on one engine."""

    engine: Engine
    probe: Probe
    subject: bytes
    score: float
    verdict: Verdict


class _Anyone(Claim):
    def __init__(self, store: Store, action: Action) -> None:
        self.action, self.person, self.factors, self.lockouts = action, None, [Modality.FACE], [IDENTIFY_LOCKOUT]
        commonest = next((faces.listing for faces in gallery_of(store).faces(store)), None)
        listing = commonest or ENGINES[default_engine(Modality.FACE)]
        self._engine = load_engine(listing.name, listing.version)
        self.nearest: list[_Nearest] = []

    def steps(self, store: Store, session: Session, live: bool) -> Sequence[Step]:
        return [Step(self._engine)]

    def search(self, store: Store, probes: Sequence[Probe]) -> Sequence[Probe]:
        (probe,), gallery = probes, gallery_of(store).faces(store)
        # An outsider could be taken for someone on any engine, so all of them count.
        self._among = sum(map(len, gallery))
        for faces in [] if probe.spoof else gallery:
            engine = load_engine(faces.listing.name, faces.listing.version)
            with suppress(NotAcquired):
                own = probe.samples if engine is self._engine else for_another(engine, probe.sources, probe.samples)
                best, *others = faces.nearest(store, engine.features(own, Purpose.VERIFY))
                # Having learned this camera must not give one twin the lead over the other.
                gain = best.score - best.first_score
                runner_up = max((max(other.score, other.first_score + gain) for other in others), default=-1.0)
                evidence = replace(engine.measure(own, best.reference), runner_up=runner_up)
                verdict = judge(engine.rule, evidence, among=self._among)
                self.nearest.append(_Nearest(engine, replace(probe, samples=own), best.subject, best.score, verdict))
        self.nearest.sort(key=lambda each: not (each.verdict.accepted or each.verdict.close_second))
        return probes

    def candidate(self, store: Store, session: Session, probes: Sequence[Probe]) -> Candidate | Cause:
        found = [each for each in self.nearest if each.verdict.accepted]
        if len(found) > 1 or any(each.verdict.close_second for each in self.nearest):
            return CLOSE_SECOND
        for each in found:
            with suppress(NotEnrolled):  # It was revoked since the search.
                if (person := PersonRecord.read(session, each.subject)) and self._may_be_named(session, person):
                    enrolment = OpenEnrolment.read(session, person, Modality.FACE, None)
                    if not enrolment.record.pin and enrolment.engine is each.engine:
                        return Candidate(person, [(enrolment, each.probe)], self._among)
        return probes[0].spoof or NOT_IDENTIFIED

    def _may_be_named(self, session: Session, person: PersonRecord) -> bool:
        """At the kiosk, only someone whom its rules admit on their face alone."""
        if self.action is Action.IDENTIFY:
            return not person.removed
        ways = ways_in(people.view(session, person), read_settings(session))
        return any(len(way) == 1 and way[0].modality is Modality.FACE for way in ways)


def identify(
    store: Store, sources: Given, action: Action = Action.IDENTIFY, conclude: Conclude | None = None
) -> Attempt:
    """A refusal names nobody, unless it is of someone who showed who they are."""
    claim = _Anyone(store, action)
    claim.conclude = conclude
    attempt = attempt_at(store, claim, sources)
    if attempt.outcome is Outcome.REJECTED and not attempt.person_id and claim.nearest:
        best = claim.nearest[0]
        return replace(attempt, score=best.score, threshold=float(best.verdict.threshold), engine=best.engine.name)
    return attempt
