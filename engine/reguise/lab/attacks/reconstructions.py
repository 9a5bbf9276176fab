"""What the attacks share: who the victims are, and how what comes back is judged and shown."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from reguise.arrays import Array
from reguise.face import pixels
from reguise.lab.accuracy.metrics import at_false_match
from reguise.lab.accuracy.trials import Scenario, run_trials
from reguise.lab.attacks import inversion
from reguise.lab.choices import SchemeChoice, Setup
from reguise.lab.data.datasets import Dataset
from reguise.lab.data.extraction import Subject, enrolments_of
from reguise.lab.data.seeds import seeded_key
from reguise.lab.output.pictures import picture_of
from reguise.lab.output.results import Axis, Cell, Chart, Picture, PictureGrid, Result, Series, Share, level, over_keys
from reguise.lab.output.wording import percent
from reguise.lab.schemes.pairing import Pairing, pair
from reguise.lab.schemes.variants import Projecting, VectorScheme
from reguise.plurals import counted
from reguise.protection.prp import PRP
from reguise.protection.translated_rp import TranslatedRP

MOST_PAIRS = 1000
LIKENESS = Axis("Likeness", limits=(-0.1, 1.05))
SAR = Axis("Attack success (SAR)", percent=True, limits=(-0.03, 1.03))
MEASURES = (
    " Likeness is the cosine with the enrolled features. The successful attack rate is how often an unprotected "
    "matcher takes what comes back for the person."
)
NO_MATRIX = " This thief fits a linear map, as the scheme shows no matrix. That fails on a hash, so see Forgery too."


def attacked(dataset: Dataset, choice: SchemeChoice, m: int, seed: int) -> Pairing:
    """To study a scheme that shows no matrix, the thief protects N vectors under each key. Pixels are too many."""
    pairing = pair(dataset, choice, m, seed)
    scheme = pairing.scheme
    if not isinstance(scheme, VectorScheme) or scheme.n != pixels.LENGTH or _shows_matrix(scheme):
        return pairing
    n, m = inversion.SHRUNK, max(2, round(scheme.m * inversion.SHRUNK / scheme.n))
    note = f"{pairing.dataset.description} The scheme shows no matrix, so N is shrunk to {n:,}, and M in proportion."
    return replace(
        pairing,
        dataset=replace(pairing.dataset.mapped(lambda files: map(inversion.shrink, files), n), description=note),
        scheme=replace(scheme, n=n, m=m),
        m=m,
        restore=lambda rows: pairing.restore(inversion.enlarge(rows)),
    )


def _shows_matrix(scheme: Projecting | VectorScheme) -> bool:
    return not isinstance(scheme, VectorScheme) or scheme.under(seeded_key(0)).protection.matrix is not None


def attackable(pairing: Pairing) -> Projecting | VectorScheme:
    if not isinstance(pairing.scheme, TranslatedRP | PRP | VectorScheme):
        raise TypeError(f"There is no attack on {pairing.title}.")
    return pairing.scheme


def victims_and_examples(dataset: Dataset, seed: int) -> tuple[list[Subject], list[tuple[int, Array]]]:
    """The victims, and the thief's own collection: other people's files, each with the number of its person."""
    people, random = dataset.complete(), np.random.default_rng(seed)
    victims, others = np.array_split(random.permutation(len(people)), 2)
    files = [(int(person), features) for person in others for features in people[person].usable]
    return [people[person] for person in victims], [files[i] for i in random.permutation(len(files))[:MOST_PAIRS]]


class Reconstructions:
    """How good each kind of reconstruction is, at each step of an attack and under each key.

    It is judged against the original features, whatever a scheme's `fit` made of them, so that schemes can be compared.
    """

    def __init__(self, pairing: Pairing, victims: Sequence[Subject], setup: Setup) -> None:
        self.scheme, self.enrolments, self._restore = attackable(pairing), enrolments_of(victims), pairing.restore
        self.inverter, self._original = map(inversion.Inverter, (pairing.dataset.scheme, pairing.original.scheme))
        originals = {subject.name: subject for subject in pairing.original.subjects}
        self._victims = [originals[victim.name] for victim in victims]
        self._threshold = _unprotected_threshold(pairing.original, setup)
        self._targets = [self._original.target(features) for features in enrolments_of(self._victims)]
        self.caveat = "" if _shows_matrix(self.scheme) else NO_MATRIX
        self._runs: dict[str, dict[int, list[tuple[float, float]]]] = defaultdict(lambda: defaultdict(list))
        self._examples: dict[tuple[str, int], Array] = {}
        self.ceiling = self._accepted(self._targets)
        self.method = f"{pairing.description} {counted(len(victims), 'victim')}, at an FMR of {percent(setup.fmr)}."

    def _accepted(self, rebuilt: Iterable[Array]) -> float:
        scores = [self._original.scores(stolen, v.usable) for stolen, v in zip(rebuilt, self._victims, strict=True)]
        return float(np.mean(np.concatenate(scores) >= self._threshold))

    def add(self, line: str, step: int, rebuilt: Array) -> None:
        rebuilt = self._restore(rebuilt)
        likeness = float(np.mean([*map(inversion.likeness, rebuilt, self._targets)]))
        self._runs[line][step].append((likeness, self._accepted(rebuilt)))
        self._examples.setdefault((line, step), rebuilt[0].copy())

    def mean(self, line: str, step: int) -> tuple[float, float]:
        """The likeness, and the successful attack rate."""
        likeness, accepted = np.mean(self._runs[line][step], axis=0).tolist()
        return likeness, accepted

    def says(self, line: str, step: int) -> str:
        likeness, accepted = self.mean(line, step)
        return f"likeness {likeness:z.2f}, accepted {percent(accepted)}"

    def picture(self, caption: str, line: str, step: int, between: str = "\nlikeness ") -> Picture:
        example = self._examples[line, step]
        return Picture(f"{caption}{between}{inversion.likeness(example, self._targets[0]):z.2f}", picture_of(example))

    def truth(self) -> Picture:
        return Picture("As enrolled\n", picture_of(self._targets[0]))

    def series(self, line: str, colour: int | None, *, accepted: bool = False) -> Series:
        runs = np.array([*self._runs[line].values()])[..., int(accepted)].T
        return over_keys(line, [*self._runs[line]], runs, colour)

    def rows(self) -> list[tuple[Cell, ...]]:
        return [
            (line, step, round(self.mean(line, step)[0], 4), Share(self.mean(line, step)[1]))
            for line, by_step in self._runs.items()
            for step in by_step
        ]

    def result(
        self,
        finding: str,
        reading: str,
        x: Axis,
        colours: Mapping[str, int | None],
        pictures: Sequence[Sequence[Picture]],
        mark: tuple[float, str] | None = None,
    ) -> Result:
        steps = [step for line in colours for step in self._runs[line]]
        alike = [self.series(line, colour) for line, colour in colours.items()]
        accepted = [self.series(line, colour, accepted=True) for line, colour in colours.items()]
        return Result(
            f"{finding} The enrolled features themselves are accepted {percent(self.ceiling)} of the time."
            f"{self.caveat}",
            reading + MEASURES,
            self.method,
            [
                PictureGrid("What comes back for one victim", pictures),
                Chart("How like the enrolment it is", x, LIKENESS, alike, mark),
                Chart("How often it is accepted", x, SAR, [*accepted, level("As enrolled", steps, self.ceiling)], mark),
            ],
            ("Case", x.label.partition(",")[0], "Likeness", "SAR"),
            self.rows(),
        )


def _unprotected_threshold(dataset: Dataset, setup: Setup) -> float:
    plain = Scenario.UNPROTECTED
    trials = run_trials(dataset.scheme, dataset.complete(), [plain], setup.seed)
    return at_false_match(trials.genuine(plain), trials.impostor(plain), setup.fmr)[0]
