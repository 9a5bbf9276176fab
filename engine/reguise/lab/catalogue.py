"""The experiments by name. The commands and the Lab screen are both built from this, and importing it loads none."""

from reguise.engines.catalogue import ENGINES, Modality
from reguise.errors import Cause, UsageError
from reguise.lab.choices import PAPERS_FOUR, SCHEMES, SHIPPED, Experiment, Number, Reads

UNKNOWN_EXPERIMENT = Cause("unknown-experiment", "There is no experiment {name!r}. The experiments are {known}.")


def papers_engine(modality: Modality) -> str:
    return next(name for name, listing in ENGINES.items() if listing.teaching and listing.modality is modality)


def _repeats(keys: int, most: int = 100) -> tuple[Number, Number]:
    return Number("keys", "Keys", keys, 1, most, "How many times to repeat, under new keys."), _SEED


def _people(default: int) -> Number:
    return Number("people", "Most people", default, 2, 99_999, "Of more people than this, a seeded sample is used.")


def _m(default: int, most: int) -> Number:
    return Number("m", "M", default, 1, most, "The dimensions after projection.")


def _engines(first: Modality) -> tuple[str, ...]:
    return tuple(dict.fromkeys((papers_engine(first), *ENGINES)))


_SEED = Number("seed", "Seed", 0, 0, 999_999, "Chooses the keys and any sample.")
_ENROLL = Number(
    "enroll",
    "Files to enrol",
    0,
    0,
    99,
    "Files or rows a person enrols. 0 means 3, or 5 utterances.",
    usual_at_zero=True,
)
USUAL_M = Number(
    "m", "M", 0, 0, 5000, "The dimensions after projection. 0 means the scheme's usual number.", usual_at_zero=True
)
FMR = Number("fmr", "FMR", 0.01, 0.00001, 0.5, "The false match rate that a threshold is fitted for, as a share.")
_ATTACK = (USUAL_M, FMR, _people(60), _ENROLL, *_repeats(3))
_FACE_FIRST, _VOICE_FIRST = _engines(Modality.FACE), _engines(Modality.VOICE)
_MODERN = ("iom", "commitment")
_ON_VECTORS = (SHIPPED, "rp", "pcarp", "mrp", "biohashing", *_MODERN)
_PAPERS_FOUR = (PAPERS_FOUR, *_MODERN)
_FACE, _FORMULAS, _VOICE, _ATTACKS, _RESEARCH = "Faces", "Formulas", "Voices", "Attacks", "Research"
SCHEME_TITLES = {**SCHEMES, PAPERS_FOUR: "The paper's four"}

EXPERIMENTS = {
    experiment.name: experiment
    for experiment in (
        Experiment(
            "preprocessing",
            _FACE,
            "Preprocessing",
            "How does a picture become a vector? (figure 5)",
            "experiments.preprocessing:preprocessing",
            (_SEED,),
            _FACE_FIRST[:1],
            reads=Reads.PICTURES,
        ),
        Experiment(
            "face-accuracy",
            _FACE,
            "Accuracy against M",
            "What does projecting a face to M dimensions cost? (figures 6 to 9)",
            "experiments.face_paper:accuracy",
            (_people(1020), *_repeats(5)),
            _FACE_FIRST,
            _PAPERS_FOUR,
        ),
        Experiment(
            "changeability",
            _FACE,
            "Changeability",
            "Does a new key cancel the old template, at any threshold? (figure 10)",
            "experiments.face_paper:changeability",
            (_m(200, 1000), _people(1020), *_repeats(5)),
            _FACE_FIRST,
            _PAPERS_FOUR,
        ),
        Experiment(
            "leaks",
            _FACE,
            "Leaks that break it",
            "How many leaked templates and keys give a face back, with and without PCA? (section IV-C)",
            "attacks.leaks:leaks",
            (USUAL_M, FMR, _people(60), _ENROLL, *_repeats(1)),
            _FACE_FIRST,
            _PAPERS_FOUR,
        ),
        Experiment(
            "distances",
            _FORMULAS,
            "Keeping distances",
            "How likely is a projection to keep distances? (equation 6, lemma 3.6, figure 2)",
            "experiments.distances:distances",
            (
                _m(200, 5000),
                Number("epsilon", "Error ε", 0.3, 0.1, 0.9, "How far a squared distance may change, as a share."),
                Number("points", "Points n", 100, 2, 500, "How many points must keep all their distances."),
                *_repeats(200, 10_000),
            ),
            reads=Reads.NOTHING,
        ),
        Experiment(
            "change-bound",
            _FORMULAS,
            "Changeability bound",
            "How likely is an old template to match under a new key? (equations 7 to 13, figure 3)",
            "experiments.false_accepts:change_bound",
            (
                _m(5, 200),
                Number("length", "Length ÷ threshold", 2.0, 0.1, 1000.0, "A template's length, in thresholds."),
                *_repeats(100_000, 1_000_000),
            ),
            reads=Reads.NOTHING,
        ),
        Experiment(
            "biohash-bound",
            _FORMULAS,
            "BioHashing",
            "How likely is an old BioHash code to match under a new key? (section II)",
            "experiments.false_accepts:biohash_bound",
            (
                _m(100, 1000),
                Number("differing", "Threshold t ÷ M", 0.4, 0.01, 0.6, "The share of the bits that may differ."),
                *_repeats(10_000, 1_000_000),
            ),
            reads=Reads.NOTHING,
        ),
        Experiment(
            "privacy",
            _FORMULAS,
            "Privacy",
            "How far off is an estimate from a template and its key? (equations 14 to 16, figure 4)",
            "experiments.privacy:privacy",
            (
                Number("n", "N", 17_154, 2, 100_000, "The dimensions before projection."),
                _m(200, 100_000),
                Number("tau", "Privacy τ", 4.0, 0.01, 4.0, "The squared error that is private. Unit vectors reach 4."),
                *_repeats(1000, 100_000),
            ),
            reads=Reads.NOTHING,
        ),
        Experiment(
            "voice-accuracy",
            _VOICE,
            "Accuracy against m",
            "What does projecting speech to m dimensions cost? (tables 2 and 3, figure 3)",
            "experiments.voice_paper:accuracy",
            (_people(138), _ENROLL, *_repeats(3)),
            _VOICE_FIRST,
            (SHIPPED, "prp-em", *_MODERN),
        ),
        Experiment(
            "voice-em",
            _VOICE,
            "Training by EM",
            "Does the paper's EM training of each mixture beat adapting its means? (section 3)",
            "experiments.voice_paper:training",
            (_people(138), _ENROLL, *_repeats(1)),
            _VOICE_FIRST[:1],
        ),
        Experiment(
            "independence",
            _VOICE,
            "Pairwise independence",
            "Is a voice under a new key a stranger to its old template? (figure 4)",
            "experiments.voice_paper:independence",
            (_people(138), _ENROLL, *_repeats(10)),
            _VOICE_FIRST,
            _ON_VECTORS,
        ),
        Experiment(
            "correlation",
            _ATTACKS,
            "Correlation",
            "Can a thief estimate R from known features and their templates? (section III-D1)",
            "attacks.face_paper:correlation",
            _ATTACK,
            _FACE_FIRST,
            _ON_VECTORS,
        ),
        Experiment(
            "known-matrix",
            _ATTACKS,
            "Known matrix",
            "What comes back from a template and its key? (section III-D2)",
            "attacks.face_paper:known_matrix",
            _ATTACK,
            _FACE_FIRST,
            _ON_VECTORS,
        ),
        Experiment(
            "cross-matching",
            _ATTACKS,
            "Cross matching",
            "What comes back as more of one person's templates and keys leak? (section III-D3)",
            "attacks.face_paper:cross_matching",
            _ATTACK,
            _FACE_FIRST,
            _ON_VECTORS,
        ),
        Experiment(
            "forgery",
            _ATTACKS,
            "Forgery",
            "Do rebuilt features get past the protected matcher, before and after the template is renewed?",
            "attacks.forgery:forgery",
            _ATTACK,
            _FACE_FIRST,
            _ON_VECTORS,
        ),
        Experiment(
            "scores",
            _RESEARCH,
            "Scores",
            "How well are people told apart, with and without protection? (figure 1 of the voice paper, under MRP)",
            "experiments.scores:scores",
            (USUAL_M, FMR, _people(300), _ENROLL, *_repeats(3)),
            _FACE_FIRST,
            tuple(SCHEMES),
        ),
        Experiment(
            "compare",
            _RESEARCH,
            "Compare DET curves",
            "Which features, scheme and M make the fewest errors when the key is stolen?",
            "experiments.scores:compare",
            (USUAL_M, FMR, _people(300), _ENROLL, *_repeats(3)),
            _FACE_FIRST,
            (PAPERS_FOUR, *SCHEMES),
            Reads.SEVERAL,
        ),
        Experiment(
            "matrix",
            _RESEARCH,
            "Score matrix",
            "Who looks or sounds like whom?",
            "experiments.scores:matrix",
            (USUAL_M, FMR, _people(12), _ENROLL, _SEED),
            _FACE_FIRST,
            tuple(SCHEMES),
        ),
        Experiment(
            "unlinkability",
            _RESEARCH,
            "Unlinkability",
            "Can two templates of one person be linked without their keys?",
            "attacks.unlinkability:unlinkability",
            (
                Number("pairs", "Pairs", 400, 20, 100_000, "Pairs of templates in each sample."),
                USUAL_M,
                _people(60),
                _ENROLL,
                *_repeats(3),
            ),
            _FACE_FIRST,
            _ON_VECTORS,
        ),
    )
}


def experiment_named(name: str) -> Experiment:
    if name not in EXPERIMENTS:
        raise UsageError(UNKNOWN_EXPERIMENT(name=name, known=", ".join(EXPERIMENTS)))
    return EXPERIMENTS[name]
