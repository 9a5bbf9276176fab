"""`run`, the one function that every attempt goes through.

claim -> lockout -> capture -> measure -> judge -> standing -> log -> learn
"""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from reguise.engines.base import CaptureOptions, Guidance, Purpose, Sample
from reguise.engines.listing import Modality
from reguise.engines.live import Live
from reguise.errors import Cancelled, Cause, Locked, NotAcquired, Spoof, UnreadableInput
from reguise.station.attempts import learning
from reguise.station.attempts.claims import Claim, Conclusion, Finding, Member, Probe, Step
from reguise.station.attempts.lockout import Lockout, Tally, lockout_of
from reguise.station.attempts.policy import NO_MATCH, Attempt, Outcome, barred
from reguise.station.attempts.sources import Given, gather
from reguise.station.history.activity import Action, event, save
from reguise.station.members import people
from reguise.station.members.people import Who
from reguise.station.records import Factor, PersonRecord
from reguise.storage.records import Change, LogLine
from reguise.storage.session import Session
from reguise.storage.store import Store
from reguise.threads import meanwhile

LiveFor = Callable[[Modality], Live]
"""Called as each capture starts."""
_CHANGES = (Action.ENROLL, Action.PIN)
"""These attempts admit nobody. If they are accepted, the change that follows is logged in their place."""

NOT_IDENTIFIED = Cause("not-identified", "The face was not recognised.")
LEFT_PROMPTS = Cause("cancelled-after-prompt", "The attempt was cancelled after its prompts were shown.")


@dataclass(frozen=True)
class Decision:
    person: PersonRecord | None
    """None if a search named nobody, or a name fitted nobody."""
    cause: Cause | None
    """Why the attempt is rejected. None if it is accepted."""
    findings: Sequence[Finding] = ()

    @property
    def proved(self) -> bool:
        """Whether they showed who they are, even if they are refused."""
        return bool(self.findings) and not any(finding.cause for finding in self.findings)

    def attempt(self) -> Attempt:
        """What a caller is told."""
        cause, outcome = self.cause, Outcome.REJECTED if self.cause else Outcome.ACCEPTED
        attempt = Attempt("", outcome, reason=str(cause) if cause else None, cause=cause.code if cause else None)
        attempt = attempt.about(self.person)
        for finding in self.findings[:1]:
            if engine := finding.enrolment.engine:
                score, older = float(finding.evidence.score), people.superseded(engine.name, engine.version)
                attempt = replace(
                    attempt,
                    score=score if math.isfinite(score) else None,
                    threshold=float(finding.verdict.threshold),
                    engine=engine.name,
                    upgradable=older and not cause,
                )
        return attempt


def run(
    store: Store,
    claim: Claim,
    sources: Given | LiveFor,
    on_accept: Callable[[Session, Decision], None] = lambda *_: None,
) -> Decision:
    """Raises `Locked` or `NotAcquired` if it comes to no decision. `on_accept` is called before the store is free."""
    live, watch = callable(sources) or isinstance(sources, Live), _Watch()
    try:
        with store.session() as session:
            for lockout in claim.lockouts:
                lockout.require_open(session)
            steps = claim.steps(store, session, live)
        probes = claim.search(store, [_capture(store, step, sources, watch) for step in steps])
        watch = _Watch()  # From here on, the decision does the counting.
        with store.session() as session:
            decision = _decide(store, session, claim, probes)
            if decision.cause is None:
                on_accept(session, decision)
    except (NotAcquired, Locked, Cancelled, KeyboardInterrupt) as error:
        _cut_short(store, claim, error, watch, live)
        raise
    # Staff prove who they are on a member's behalf, whose near miss must outlast that.
    if decision.person and not decision.cause and claim.action not in (*_CHANGES, Action.STAFF):
        learning.after_admission(store, decision.person, decision.findings)
    return decision


def verify(
    store: Store, who: Who, factor: Factor, sources: Given, pin: str | None, action: Action = Action.VERIFY
) -> Attempt:
    with store.session() as session:
        claim = Member(session, people.find(session, who, loosely=True), factor, pin, action)
    return replace(attempt_at(store, claim, sources), engine=claim.head.engine or None)


def attempt_at(store: Store, claim: Claim, sources: Given) -> Attempt:
    """`run`, for a caller who wants every outcome as a value. A file that cannot be read is still an error."""
    try:
        return run(store, claim, sources).attempt()
    except UnreadableInput:
        raise
    except (NotAcquired, Locked) as error:
        return Attempt.ending_in(error).about(claim.person)


@dataclass
class _Watch:
    """What the person at a live capture has been shown, in case they leave before the decision."""

    progress_at_prompt: float | None = None
    answering: bool = False
    unheard: bool = False
    """Whether someone who was shown digits has been told that nothing is heard, as with a muted microphone."""
    showed_near_miss: bool = False
    """Whether a capture with no prompts was extended for a near miss, which gives away that the PIN was right."""

    @property
    def prompted(self) -> bool:
        return self.progress_at_prompt is not None

    def over(self, live: Live) -> Live:
        def show(guidance: Guidance) -> None:
            if self.progress_at_prompt is not None:
                self.answering |= guidance.progress > self.progress_at_prompt
            elif guidance.turn or guidance.nod or guidance.digits:
                self.progress_at_prompt = guidance.progress
            self.unheard = bool(guidance.digits and guidance.advice) and not (guidance.speech_seconds or self.answering)
            if live.on_guidance:
                live.on_guidance(guidance)

        return replace(live, on_guidance=show)


def _capture(store: Store, step: Step, sources: Given | LiveFor, watch: _Watch) -> Probe:
    engine, enrolment = step.engine, step.enrolment
    if engine is None:
        step.prepare()
        return Probe()

    def is_near_miss(samples: Sequence[Sample]) -> bool:
        with suppress(NotAcquired):
            if enrolment and step.purpose is Purpose.VERIFY:
                engine.features(samples, Purpose.VERIFY)
                near_miss = bool(enrolment.judged(Probe(samples=samples)).verdict.near_miss)
                watch.showed_near_miss |= near_miss and not step.prompts
                return near_miss
        return False

    given = sources(engine.modality) if callable(sources) else sources
    preparing = meanwhile(step.prepare)
    if isinstance(given, Live):
        preparing.result()
    options = CaptureOptions(step.purpose, step.prompts, is_near_miss, step.facts)
    try:
        samples = gather(store, engine, watch.over(given) if isinstance(given, Live) else given, options)
    except Spoof as spoof:
        return Probe(given, spoof=spoof.cause)
    finally:
        preparing.result()
    if step.purpose is Purpose.ENROLL:
        return Probe(given, samples)
    engine.features(samples, Purpose.VERIFY)
    return Probe(given, samples, None, step.prompts and isinstance(given, Live), engine.hindrance(samples, step.facts))


def _decide(store: Store, session: Session, claim: Claim, probes: Sequence[Probe]) -> Decision:
    """All in one session, so that parallel attempts are counted in turn."""
    tallies = [lockout.count_failure(session) for lockout in claim.lockouts] if _still_here(session, claim) else []
    candidate = claim.candidate(store, session, probes)
    if isinstance(candidate, Cause):
        learning.forget(store)
        _excuse(session, claim.lockouts, tallies, probes)
        save(session, _event(session, claim, claim.person, Outcome.REJECTED, candidate))
        return Decision(claim.person, candidate)
    vouched = claim.may_be_vouched and all(tally.vouches(time.time()) for tally in tallies)
    findings = [enrolment.judged(probe, vouched=vouched, among=candidate.among) for enrolment, probe in candidate.pairs]
    if any(finding.cause for finding in findings):
        learning.after_refusal(store, claim.person, findings)
        _excuse(session, claim.lockouts, tallies, probes)
    # A vouched attempt leaves the tally as it was, so that it cannot vouch for the next in its turn.
    cleared = [
        lockout.record(tally) if vouched else lockout.passed()
        for lockout, tally, finding in zip(claim.lockouts, tallies, findings, strict=True)
        if not finding.cause
    ]
    person: PersonRecord | None = candidate.person
    cause = next(filter(None, (finding.cause for finding in findings)), None) if findings else NO_MATCH(what="attempt")
    if claim.person is None and cause:
        person, cause = None, NOT_IDENTIFIED
    elif claim.person is None:  # A search finds whose lockout applies only now.
        own = lockout_of(candidate.person.subject, claim.factors[0])
        own.require_open(session)
        cleared.append(own.passed())
    if person and claim.action is not Action.ENROLL:  # An operator may mend the enrolment of someone who is barred.
        cause = barred(person.suspended, person.last_day) or cause
    entry = _event(session, claim, person, Outcome.REJECTED if cause else Outcome.ACCEPTED, cause or "")
    changes: Sequence[Change] = [entry] if cause or claim.action not in _CHANGES else []
    if person and claim.conclude and Decision(person, cause, findings).proved:
        conclusion = claim.conclude(session, Conclusion(person, cause, changes))
        cause, changes = conclusion.cause, conclusion.changes
    save(session, *cleared, *changes)
    return Decision(person, cause, findings)


def _excuse(session: Session, lockouts: Sequence[Lockout], before: Sequence[Tally], probes: Sequence[Probe]) -> None:
    """If a failed attempt was hindered, take its failure back and raise `NotAcquired` with what to mend."""
    hindrance = next(filter(None, (probe.hindrance for probe in probes)), None)
    if hindrance and before and all(tally.may_be_excused for tally in before) and not any(p.spoof for p in probes):
        session.commit(*(lockout.excused(tally) for lockout, tally in zip(lockouts, before, strict=True)))
        raise NotAcquired(hindrance)


def _cut_short(store: Store, claim: Claim, error: BaseException, watch: _Watch, live: bool) -> None:
    """Leaving after a prompt is never simply free, or prompts could be drawn until they suited a recording."""
    if isinstance(error, NotAcquired | Locked):
        outcome, cause = Attempt.ending_in(error).outcome, error.cause
        # A file with nobody in it is nobody's attempt.
        logged = watch.prompted or (claim.action not in _CHANGES and (live or isinstance(error, Locked)))
        failed = watch.showed_near_miss
    else:
        # At a login, the password is there for anyone who would rather not answer.
        may_leave = watch.unheard or (claim.action is Action.LOGIN and not watch.answering)
        failed = watch.showed_near_miss or (watch.prompted and not may_leave)
        outcome, cause = Outcome.REJECTED if failed else Outcome.NOT_ACQUIRED, LEFT_PROMPTS
        logged = failed or watch.prompted
    if not (failed or logged):
        return
    with store.session() as session:
        for lockout in claim.lockouts if _still_here(session, claim) else ():
            with suppress(Locked):
                if failed:
                    lockout.count_failure(session)
                elif watch.prompted:
                    lockout.count_unanswered(session)
        save(session, _event(session, claim, claim.person, outcome, cause))


def _still_here(session: Session, claim: Claim) -> bool:
    """Nothing more is kept on someone who was removed during their attempt."""
    return claim.person is None or people.is_member(session, claim.person.subject)


def _event(session: Session, claim: Claim, person: PersonRecord | None, outcome: str, cause: Cause | str) -> LogLine:
    return event(
        claim.action, person if _still_here(session, claim) else None, " and ".join(claim.factors), outcome, cause
    )
