"""The live demonstration. It has keys of its own and holds everything in memory: no station, and no file written."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from reguise.arrays import Array
from reguise.engines.base import Engine, Reference
from reguise.engines.catalogue import load_engine
from reguise.engines.rule import Evidence, Flags, Rule, judge
from reguise.lab.accuracy.trials import Scenario, run_trials
from reguise.lab.data.extraction import extract
from reguise.lab.data.folders import list_people
from reguise.lab.experiments import formulas
from reguise.lab.output import pictures
from reguise.lab.output.results import Picture
from reguise.lab.schemes.variants import Keyed, Unwrapped, scheme_of, width_of
from reguise.lab.teaching.takes import DEMO_FOLDERS, SAMPLES_ENROLLED, Capture, Role, Take, sample_takes
from reguise.protection.keys import Key

LARGEST_M = 400
TALLY_KEYS, TALLY_LARGEST_M = 100, 10
"""How many more wrong keys are tried, at an M so small that some get in."""


class Turn(StrEnum):
    RIGHT_KEY = "right-key"
    WRONG_KEY = "wrong-key"
    STOLEN_KEY = "stolen-key"
    REISSUE = "reissue"


class Protection(StrEnum):
    """Each adds to the one before."""

    PROJECTED = "projected"
    TRANSLATED = "translated"
    """With the face paper's d."""
    WRAPPED = "wrapped"
    """With Reguise's rotation and offset, as a station stores it."""


@dataclass(frozen=True)
class Verdict:
    headline: str
    right: bool
    """Whether the system did what it should."""
    score: float
    threshold: float
    accepted: bool


@dataclass(frozen=True)
class Scene:
    pictures: Sequence[Picture]
    links: Sequence[str]
    """What stands between each picture and the next: an arrow, a word or nothing."""
    story: str
    verdict: Verdict | None = None


@dataclass(frozen=True)
class Demonstration:
    """Each change gives a new one, so a window can work out a scene on any thread."""

    engine: Engine
    cast: Mapping[Role, Capture]
    m: int
    protection: Protection = Protection.WRAPPED
    turn: Turn = Turn.RIGHT_KEY
    key: Key = field(default_factory=lambda: Key.generate())
    other_key: Key = field(default_factory=lambda: Key.generate())
    """The wrong key or, after a reissue, the old one."""

    @classmethod
    def staged(cls, engine_name: str, takes: Mapping[Role, Take] | None = None) -> "Demonstration":
        """Samples play the roles that `takes` leaves open."""
        engine = load_engine(engine_name)
        everyone = {**sample_takes(engine.modality), **(takes or {})}
        cast = {role: take.described(engine, role) for role, take in everyone.items()}
        return cls(engine, cast, scheme_of(engine).m)

    @property
    def usual_m(self) -> int:
        return scheme_of(self.engine).m

    @property
    def sizes(self) -> range:
        """The values that M can take."""
        return range(2, max(self.usual_m, min(LARGEST_M, width_of(scheme_of(self.engine)))) + 1)

    def taking(self, turn: Turn) -> "Demonstration":
        if turn is not Turn.REISSUE:
            return replace(self, turn=turn, other_key=Key.generate())
        # Without the wrap there is nothing to change but the projection, so the papers enrol the person again.
        new = self.key.reissued() if self.protection is Protection.WRAPPED else Key.generate()
        return replace(self, turn=turn, key=new, other_key=self.key)

    def rekeyed(self) -> "Demonstration":
        """The same turn, under other keys."""
        return replace(self, key=Key.generate()).taking(self.turn)

    def under(self, key: Key) -> Keyed:
        scheme = scheme_of(self.engine, self.m)
        if self.protection is Protection.WRAPPED:
            return scheme.under(key.derive())
        return Unwrapped(scheme, self.protection is Protection.TRANSLATED).under(key.derive())

    def measured(self, matcher: Keyed, template: Array, role: Role = Role.ATTEMPT) -> Evidence:
        facts = self.engine.facts_of(self.cast[Role.OWNER].samples)
        return self.engine.measure(self.cast[role].samples, Reference(matcher, template, facts))

    def accepts(self, evidence: Evidence, scores: Sequence[float]) -> Flags:
        """Whether attempts with these scores, and otherwise the same evidence, get in."""
        return judge(rule_of(self.engine), replace(evidence, score=np.array(scores))).accepted

    def _verdict(self, evidence: Evidence, should_get_in: bool, if_in: str, if_out: str) -> Verdict:
        found = judge(rule_of(self.engine), evidence)
        accepted = bool(found.accepted)
        headline = if_in if accepted else if_out
        return Verdict(headline, accepted == should_get_in, float(evidence.score), float(found.threshold), accepted)

    def scene(self) -> Scene:
        """The enrolment runs in from the left and the attempt from the right, and their templates meet."""
        owner, matcher = self.cast[Role.OWNER], self.under(self.key)
        template = matcher.protect(owner.features)
        if self.turn is Turn.REISSUE:
            return self._reissue(matcher, template)
        stolen, wrong = self.turn is Turn.STOLEN_KEY, self.turn is Turn.WRONG_KEY
        role, genuine = Role.IMPOSTOR if stolen else Role.ATTEMPT, self.turn is Turn.RIGHT_KEY
        visitor, presented = self.cast[role], self.under(self.other_key) if wrong else matcher
        headlines = ("Accepted", "Turned away") if genuine else ("Got in", "Kept out")
        evidence = self.measured(presented, template, role)
        verdict = self._verdict(evidence, genuine, *headlines)
        shown = [
            Picture("Owner, enrolled", owner.picture),
            Picture("Stored template", pictures.tiles(template)),
            Picture(
                "Under another key" if wrong else "Under that key", pictures.tiles(presented.protect(visitor.features))
            ),
            Picture("Impostor" if stolen else "Owner, again", visitor.picture),
        ]
        return Scene(shown, ("→", "vs", "←"), self._story(verdict, template, evidence), verdict)

    def _reissue(self, matcher: Keyed, template: Array) -> Scene:
        owner, attempt = self.cast[Role.OWNER], self.cast[Role.ATTEMPT]
        old = self.under(self.other_key).protect(owner.features)
        cancelled = not self._verdict(self.measured(matcher, old), False, "", "").accepted
        verdict = self._verdict(self.measured(matcher, template), True, "Reissued", "Turned away")
        how = (
            "A new wrap, made without the owner, leaves their score as it was."
            if self.protection is Protection.WRAPPED
            else "The owner enrolled again, under a new R."
        )
        fate = "is cancelled" if cancelled else "still gets in"
        shown = [
            Picture("Old template", pictures.tiles(old)),
            Picture("New template", pictures.tiles(template)),
            Picture("Under the new key", pictures.tiles(matcher.protect(attempt.features))),
            Picture("Owner, again", attempt.picture),
        ]
        verdict = verdict if cancelled else replace(verdict, headline="Not cancelled", right=False)
        return Scene(shown, ("→", "vs", "←"), f"{how} The old template {fate}.", verdict)

    def _story(self, verdict: Verdict, template: Array, evidence: Evidence) -> str:
        accepted = verdict.accepted
        if self.turn is Turn.RIGHT_KEY:
            same = np.array_equal(self.cast[Role.OWNER].features, self.cast[Role.ATTEMPT].features)
            what = "The very file that was enrolled" if same else "A new capture"
            return f"{what}, under the owner's key.{'' if accepted else ' This is a false non-match.'}"
        if self.turn is Turn.STOLEN_KEY:
            why = "This is a false match." if accepted else f"Only the {self.engine.modality} keeps them out."
            alike = "" if self.protection is Protection.PROJECTED else " The tiles look alike as both hold the same d."
            return f"Someone else, with the owner's key. {why}{alike}"
        why = {
            Protection.PROJECTED: "A new R turns the template to a random direction, so only chance keeps it out.",
            Protection.TRANSLATED: "The paper's d makes templates long, so a new R throws them far apart.",
            Protection.WRAPPED: "The wrap's offset, far longer than d, also keeps two templates from being linked.",
        }[self.protection]
        frames, bare = len(template) > 1, self.protection is Protection.PROJECTED
        if frames and bare:
            why = (
                f"All {len(template)} means of the mixture would have to line up by chance, so hardly any key gets in."
            )
        if self.m <= TALLY_LARGEST_M:
            others, probes = (self.under(Key.generate()) for _ in range(TALLY_KEYS)), [self.cast[Role.ATTEMPT].features]
            lucky = self.accepts(evidence, [other.scores([template], probes).item() for other in others]).sum()
            why += f" Of {TALLY_KEYS} more wrong keys, {lucky or 'none'} got in."
            if bare and not frames:
                why += f" The chance is {formulas.direction_within(self.m, verdict.threshold):.0%}."
        return f"The owner, under another key. {why}"


@functools.cache
def rule_of(engine: Engine) -> Rule:
    """A station's rule. The papers' engines get one fitted to the samples, as theirs would turn most people away."""
    if not engine.listing.teaching:
        return engine.rule
    subjects = extract(engine, list_people(DEMO_FOLDERS[engine.modality]), SAMPLES_ENROLLED)
    trials = run_trials(engine.scheme, subjects, [Scenario.UNPROTECTED])
    genuine, impostor = trials.genuine(Scenario.UNPROTECTED), trials.impostor(Scenario.UNPROTECTED)
    threshold = float(np.nanmedian(genuine) + np.quantile(impostor, 0.75)) / 2
    return Rule(threshold, threshold)
