"""A class, enrolled in memory under throwaway keys, and every member's score against every other."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from reguise.engines.catalogue import Modality, load_engine
from reguise.errors import NotAcquired
from reguise.lab.accuracy.decisions import as_at_a_station, at_thresholds
from reguise.lab.accuracy.trials import Scenario, first_attempts
from reguise.lab.data.extraction import Acquired, ProbeFile, Subject
from reguise.lab.data.folders import list_people, people_in
from reguise.lab.output.results import ScoreMatrix
from reguise.lab.progress import Progress, silent, tracked
from reguise.lab.schemes.variants import scheme_of, width_of
from reguise.lab.teaching.demonstration import rule_of
from reguise.lab.teaching.takes import SAMPLES_ENROLLED, Role, Take, takes_of

LARGEST_CLASS = 60
SAMPLE_CLASS = 8


@dataclass(frozen=True)
class Member:
    name: str
    enrolment: Take
    attempt: Take


@dataclass(frozen=True)
class ClassScores:
    matrix: ScoreMatrix | None
    """None until two people can be compared."""
    left_out: Sequence[tuple[str, str]]
    """Each member whom this engine cannot use, and the cause."""
    m: int
    largest_m: int


def members_of(folder: Path | None, modality: Modality) -> list[Member]:
    """Everyone in DIR/PERSON/FILE or, without a folder, a few of the samples."""
    people = list_people(folder) if folder else people_in(None, modality)[::2][:SAMPLE_CLASS]
    takes = ((person.name, takes_of(Role.OWNER, person.files[: SAMPLES_ENROLLED + 1])) for person in people)
    return [Member(name, own[Role.OWNER], own[Role.ATTEMPT]) for name, own in takes]


def score_class(
    members: Sequence[Member], engine_name: str, m: int = 0, *, stolen_key: bool = True, progress: Progress = silent
) -> ClassScores:
    """An `m` of 0 stands for the engine's own. The threshold is the demonstration's, and does not follow M."""
    engine = load_engine(engine_name)
    names, subjects, left_out = [], [], []
    for place, member in enumerate(tracked(members, progress)):
        try:
            enrolled = member.enrolment.described(engine, Role.OWNER)
            probe = member.attempt.described(engine, Role.ATTEMPT)
        except NotAcquired as cause:
            left_out.append((member.name, str(cause)))
        else:
            names.append(member.name)
            # A key follows from the subject's name, and two members may have the same one.
            attempt = ProbeFile(probe.features, samples=tuple(probe.samples))
            subjects.append(Subject(str(place), tuple(enrolled.samples), Acquired(enrolled.features), (attempt,)))
    width = width_of(scheme_of(engine))
    scheme, matrix = scheme_of(engine, min(m, width) or None), None
    if len(subjects) > 1:
        scenario = Scenario.STOLEN_KEY if stolen_key else Scenario.OWN_KEY
        trials, usual = first_attempts(scheme, subjects, scenario), rule_of(engine).level(with_pin=False)
        if engine.listing.teaching:
            decisions = at_thresholds(trials, {scenario: usual})
        else:
            decisions = as_at_a_station(engine, trials, False, progress)
        scores, matches = trials.square(trials.scores[scenario]), trials.square(decisions.accepted[scenario])
        title = f"Everyone tries everyone, with {'a stolen' if stolen_key else 'their own'} key (M = {scheme.m})"
        matrix = ScoreMatrix(title, names, scores, matches, usual)
    return ClassScores(matrix, left_out, scheme.m, width)
