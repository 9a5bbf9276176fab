"""The experiments by name, with what can be set in each. The commands and the Lab screen are both built from this.

Importing it loads none of them.
"""

from dataclasses import dataclass
from pathlib import Path

from reguise.engines.catalogue import ENGINES, Modality
from reguise.errors import UsageError

PLOT_FORMATS = (".png", ".svg")
PAPERS_ENGINES = ("face-pixels", "voice-lpcc")


@dataclass(frozen=True)
class Setup:
    """One run's choices. An experiment reads only those that it lists."""

    folder: Path | None = None
    """DIR/PERSON/FILE. None stands for the sample media."""
    engine: str = ""
    people: int = 0
    enroll: int = 0
    keys: int = 1
    seed: int = 0
    n: int = 0
    m: int = 0
    points: int = 0
    pairs: int = 0
    epsilon: float = 0.0
    length: float = 0.0
    tau: float = 0.0

    @property
    def modality(self) -> Modality:
        return ENGINES[self.engine].modality


@dataclass(frozen=True)
class Number:
    """A field of `Setup`. It is a whole number if its default is."""

    name: str
    label: str
    default: float
    least: float
    most: float
    meaning: str

    @property
    def whole(self) -> bool:
        return isinstance(self.default, int)


@dataclass(frozen=True)
class Experiment:
    name: str
    group: str
    title: str
    question: str
    function: str
    """`module.function` in `reguise.lab.experiments`."""
    numbers: tuple[Number, ...]
    engines: tuple[str, ...] = ()
    """Those that it can use, the default first. With none it is a calculator, and reads no files."""

    def setup(self, folder: Path | None = None, engine: str | None = None, **given: float) -> Setup:
        """Check the choices, and fill in the rest."""
        if engine and engine not in self.engines:
            raise UsageError(f"{self.name} cannot use the engine {engine!r}.")
        if unknown := given.keys() - {number.name for number in self.numbers}:
            raise UsageError(f"{self.name} has no setting {min(unknown)!r}.")
        values = {number.name: given.get(number.name, number.default) for number in self.numbers}
        for number in self.numbers:
            value = values[number.name]
            if not number.least <= value <= number.most or (number.whole and not isinstance(value, int)):
                kind = "a whole number" if number.whole else "a number"
                raise UsageError(f"--{number.name} must be {kind} from {number.least} to {number.most}; got {value}.")
        return Setup(folder, engine or next(iter(self.engines), ""), **values)  # type: ignore[arg-type]


def _repeats(keys: int, most: int = 100) -> tuple[Number, Number]:
    return (
        Number("keys", "Keys", keys, 1, most, "How many times to repeat, under new keys."),
        Number("seed", "Seed", 0, 0, 999_999, "Chooses the keys and any sample."),
    )


def _people(default: int) -> Number:
    return Number("people", "Most people", default, 2, 99_999, "Of more people than this, a seeded sample is used.")


def _m(default: int, most: int) -> Number:
    return Number("m", "M", default, 1, most, "The dimensions after projection.")


_ENROLL = Number("enroll", "Files to enrol", 0, 0, 99, "Files a person enrols. 0 means 3 images, or 5 utterances.")
_ANY = ("face-pixels", *(name for name in ENGINES if name != "face-pixels"))
_ATTACK = (_people(60), _ENROLL, *_repeats(3))
_FACE, _FORMULAS, _VOICE, _ATTACKS = "Face paper", "Formulas", "Voice paper", "Attacks"
ENGINE_GROUP = "Any engine"

EXPERIMENTS = {
    experiment.name: experiment
    for experiment in (
        Experiment(
            "face-accuracy",
            _FACE,
            "Accuracy against M",
            "What does projecting a face to M dimensions cost? (figures 6 to 9)",
            "face_paper.accuracy",
            (_people(1020), *_repeats(5)),
            ("face-pixels",),
        ),
        Experiment(
            "changeability",
            _FACE,
            "Changeability",
            "Does a new key cancel the old template, at any threshold? (figure 10)",
            "face_paper.changeability",
            (_m(200, 1000), _people(1020), *_repeats(5)),
            ("face-pixels",),
        ),
        Experiment(
            "distances",
            _FORMULAS,
            "Keeping distances",
            "How likely is a projection to keep distances? (equation 6, lemma 3.6)",
            "calculators.distances",
            (
                _m(200, 5000),
                Number("epsilon", "Error ε", 0.3, 0.1, 0.9, "How far a squared distance may change, as a share."),
                Number("points", "Points n", 100, 2, 500, "How many points must keep all their distances."),
                *_repeats(200, 10_000),
            ),
        ),
        Experiment(
            "change-bound",
            _FORMULAS,
            "Changeability bound",
            "How likely is an old template to match under a new key? (equations 11 to 13)",
            "calculators.change_bound",
            (
                _m(5, 200),
                Number("length", "Length ÷ threshold", 2.0, 0.1, 1000.0, "A template's length, in thresholds."),
                *_repeats(100_000, 1_000_000),
            ),
        ),
        Experiment(
            "privacy",
            _FORMULAS,
            "Privacy",
            "How far off is an estimate from a template and its key? (equations 14 to 16)",
            "calculators.privacy",
            (
                Number("n", "N", 17_154, 2, 100_000, "The dimensions before projection."),
                _m(200, 100_000),
                Number("tau", "Privacy τ", 80.0, 0.01, 100_000.0, "The squared error that counts as private."),
                *_repeats(1000, 100_000),
            ),
        ),
        Experiment(
            "voice-accuracy",
            _VOICE,
            "Accuracy against m",
            "What does projecting speech to m dimensions cost? (tables 2 and 3, figure 3)",
            "voice_paper.accuracy",
            (_people(138), _ENROLL, *_repeats(3)),
            ("voice-lpcc",),
        ),
        Experiment(
            "independence",
            _VOICE,
            "Pairwise independence",
            "Is a voice under a new key a stranger to its old template? (figure 4)",
            "voice_paper.independence",
            (_people(138), _ENROLL, *_repeats(20)),
            ("voice-lpcc",),
        ),
        Experiment(
            "correlation",
            _ATTACKS,
            "Correlation",
            "What can a thief learn from other people's features and templates?",
            "attacks.correlation",
            _ATTACK,
            _ANY,
        ),
        Experiment(
            "known-matrix",
            _ATTACKS,
            "Known matrix",
            "What comes back from a template and its key?",
            "attacks.known_matrix",
            _ATTACK,
            _ANY,
        ),
        Experiment(
            "cross-matching",
            _ATTACKS,
            "Cross matching",
            "What comes back as more of one person's templates and keys leak?",
            "attacks.cross_matching",
            _ATTACK,
            _ANY,
        ),
        Experiment(
            "scores",
            ENGINE_GROUP,
            "Scores and DET curves",
            "How well does an engine tell people apart, with and without protection?",
            "scores.scores",
            (_people(300), _ENROLL, *_repeats(3)),
            _ANY,
        ),
        Experiment(
            "unlinkability",
            ENGINE_GROUP,
            "Unlinkability",
            "Can two templates of one person be linked without their keys?",
            "unlinkability.unlinkability",
            (
                Number("pairs", "Pairs", 400, 20, 100_000, "Pairs of templates in each sample."),
                _people(60),
                _ENROLL,
                *_repeats(3),
            ),
            _ANY,
        ),
    )
}
