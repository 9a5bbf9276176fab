"""The presenter's guided sequence: a scene of the demonstration at each step, with its equation."""

# ruff: noqa: RUF001

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from reguise.capture.recordings import Recording
from reguise.engines.catalogue import Modality
from reguise.errors import NotAcquired
from reguise.lab.data.seeds import generator_of
from reguise.lab.output import pictures
from reguise.lab.output.results import Picture
from reguise.lab.schemes.modern import FuzzyCommitment, IndexOfMax
from reguise.lab.schemes.variants import scheme_of, width_of
from reguise.lab.teaching import thefts
from reguise.lab.teaching.demonstration import Demonstration, Protection, Scene, Turn
from reguise.lab.teaching.takes import Role
from reguise.voice import spectrum

MODERN_M = 128

Equation = tuple[str, str]
"""The formula, and where it is from."""


def _features(shown: Demonstration) -> Scene:
    owner, n = shown.cast[Role.OWNER], width_of(scheme_of(shown.engine))
    tiles = Picture("Features", pictures.tiles(owner.features))
    if isinstance(owner.media, Recording):
        wave = Picture("Capture", pictures.waveform(owner.media.at(spectrum.RATE)))
        each = "Each moment of speech" if len(owner.features) > 1 else "The speech"
        story = f"{each} becomes {n:,} numbers. Stored as they are, they could never be changed."
        return Scene([wave, Picture("Spectrum", owner.picture), tiles], ("→", "→"), story)
    steps = [Picture("Capture", owner.picture), tiles]
    if shown.engine.listing.teaching:
        try:
            steps = pictures.preprocessing(owner.media)
        except NotAcquired:
            steps[1] = Picture("Features", pictures.picture_of(owner.features))
    story = f"The face becomes N = {n:,} numbers. Stored as they are, they could never be changed."
    return Scene(steps, ["→"] * (len(steps) - 1), story)


def _projection(shown: Demonstration) -> Scene:
    features = shown.cast[Role.OWNER].features
    first, second = (pictures.tiles(shown.under(key).protect(features)) for key in (shown.key, shown.other_key))
    steps = [Picture("Under one key", first), Picture("Features", pictures.picture_of(features))]
    story = f"A key gives a random matrix R, which keeps M = {shown.m} numbers. Another key gives another template."
    return Scene([*steps, Picture("Under another", second)], ("←", "→"), story)


def _modern(shown: Demonstration) -> Scene:
    features = thefts.Thief(shown).target.reshape(1, -1)
    indices, commitment = (
        scheme(features.shape[1], MODERN_M, generator_of(shown.key.derive())).protect(features)[0]
        for scheme in (IndexOfMax, FuzzyCommitment)
    )
    steps = [
        Picture("Index-of-Max\nneeds a key", pictures.tiles(indices.reshape(MODERN_M, -1).argmax(axis=1) - 1.5)),
        Picture("Features\n", pictures.picture_of(features)),
        Picture("Fuzzy commitment\nkeeps no key", pictures.tiles(commitment[:MODERN_M] - 0.5)),
    ]
    story = (
        "Index-of-Max keeps only ranks, yet with its key they too give the features away. A commitment has no key to "
        "steal, but a thief can try other people's features until one opens it."
    )
    return Scene(steps, ("←", "→"), story)


@dataclass(frozen=True)
class Slide:
    title: str
    equations: Mapping[Modality, Equation]
    protection: Protection = Protection.PROJECTED
    turn: Turn = Turn.RIGHT_KEY
    m: int | None = None
    """None for the engine's own."""
    scene: Callable[[Demonstration], Scene] = Demonstration.scene
    keyed: bool = True
    """Whether the keys and M make any difference to it."""

    def applied_to(self, shown: Demonstration) -> Demonstration:
        return replace(shown, protection=self.protection, m=self.m or shown.usual_m).taking(self.turn)

    def equation(self, shown: Demonstration) -> Equation:
        """The voice paper's only where the features are frames under a mixture."""
        frames = len(shown.cast[Role.OWNER].features) > 1
        return self.equations.get(Modality.VOICE if frames else Modality.FACE, self.equations[Modality.FACE])


def _equations(face: Equation, voice: Equation | None = None) -> dict[Modality, Equation]:
    return {Modality.FACE: face} | ({Modality.VOICE: voice} if voice else {})


_RATIO = ("score = mean of\nln p(y | λ) − ln p(y | UBM)", "Voice paper, section 3")
SLIDES = (
    Slide(
        "From a capture to features",
        _equations(
            ("z = (z₁, z₂, …)\nN numbers", "Face paper, figure 5"),
            ("W is p × r\nfor r frames", "Voice paper, figure 2"),
        ),
        scene=_features,
        keyed=False,
    ),
    Slide(
        "A key projects the features",
        _equations(
            ("x = √(N/M) Rᵀz\nrᵢⱼ ~ N(0, 1/N)", "Face paper, section III-A"),
            ("Y = RW\nR is m × p", "Voice paper, equation 1"),
        ),
        scene=_projection,
    ),
    Slide(
        "The right key keeps distances",
        _equations(("E ‖x − x′‖² = ‖z − z′‖²\nscore = 1 − ‖x − x′‖²/2", "Face paper, equation 5, at length 1"), _RATIO),
    ),
    Slide(
        "A stolen key leaves only the person",
        _equations(("Var ‖x − x′‖²\n= (2/M) ‖z − z′‖⁴", "Face paper, equation 5: lower M to see it"), _RATIO),
        turn=Turn.STOLEN_KEY,
    ),
    Slide(
        "Can a wrong key get in by chance?",
        _equations(
            (
                "P = arccos(t) / π\nat M = 2",
                "For threshold t and templates of length 1, which equation 11 does not cover",
            ),
            _RATIO,
        ),
        turn=Turn.WRONG_KEY,
        m=2,
    ),
    Slide(
        "The paper's translation d rules that out",
        _equations(("x = √(N/M) Rᵀ(z + d)\nℓ ≫ t, so P → 0", "Face paper, equations 12 and 13")),
        Protection.TRANSLATED,
        Turn.WRONG_KEY,
        2,
    ),
    Slide(
        "Reguise adds a wrap",
        _equations(("stored = Qx + o\n‖o‖ ≫ ‖x‖", "Not in the papers: a rotation Q and an offset o")),
        Protection.WRAPPED,
        Turn.WRONG_KEY,
    ),
    Slide(
        "A reissue changes only the wrap",
        _equations(("new = Q′Qᵀ(old − o) + o′", "Not in the papers, which enrol the person again")),
        Protection.WRAPPED,
        Turn.REISSUE,
    ),
    Slide(
        "What a thief gets from one leak",
        _equations(
            (
                "ẑ = R(RᵀR)⁻¹x, or\nẑ = CR(RᵀCR)⁻¹x",
                "Face paper, section III-D; and ours, with the examples' covariance C",
            ),
            ("Ŵ = RᵀY", "The voice paper calls its projection non-invertible"),
        ),
        Protection.WRAPPED,
        scene=thefts.theft,
    ),
    Slide(
        "Leaving out PCA does not save the face",
        _equations(("PCARP: ⌈J/M⌉ = 2\nRP: ⌈N/M⌉ = 86", "Leaks for an exact answer: face paper, section IV-C")),
        scene=thefts.two_routes,
        keyed=False,
    ),
    Slide(
        "Does renewal stop a forgery?",
        _equations(
            ("same R: score = 1\nfresh R: √(M/N)", "A forgery from one leak and its key, without examples"), _RATIO
        ),
        Protection.WRAPPED,
        scene=thefts.forgery,
    ),
    Slide(
        "Where the field is now",
        _equations(("irreversible\nunlinkable\nrenewable", "What ISO/IEC 24745 asks of a protected template")),
        scene=_modern,
        keyed=False,
    ),
)
