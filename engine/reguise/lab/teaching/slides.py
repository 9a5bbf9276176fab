"""The presenter's guided sequence: a scene of the demonstration at each step, with its equation."""

# ruff: noqa: RUF001

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import cast

from reguise.capture.recordings import Recording
from reguise.engines.catalogue import Modality, load_engine
from reguise.errors import NotAcquired
from reguise.face.engines.base import FaceEngine
from reguise.lab.bench import run
from reguise.lab.catalogue import papers_engine
from reguise.lab.output import pictures
from reguise.lab.output.results import Picture, PictureGrid
from reguise.lab.schemes.variants import scheme_of, width_of
from reguise.lab.teaching.demonstration import Demonstration, Protection, Scene, Turn
from reguise.lab.teaching.takes import Role
from reguise.voice import spectrum

LEAKS_PEOPLE = 24
"""Enough for PCA to draw a face, and few enough that a class does not wait long."""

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
            steps = pictures.preprocessing(cast(FaceEngine, load_engine(papers_engine(Modality.FACE))), owner.media)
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


@functools.cache
def _leaks() -> Scene:
    """On the sample faces, since PCA needs many people to train on."""
    grid = next(figure for figure in run("leaks", people=LEAKS_PEOPLE).figures if isinstance(figure, PictureGrid))
    story = (
        "On the sample faces. Projecting a few principal components leaves so few unknowns that two keys solve them."
    )
    return Scene(grid.rows[0][:4], (), story)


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
        "A wrong key can get in by chance",
        _equations(("P ≤ P(ℓ ≤ t) +\ntᴹ / ((ℓ+t)ᴹ − (ℓ−t)ᴹ)", "Face paper, equation 11: length ℓ, threshold t")),
        turn=Turn.WRONG_KEY,
        m=2,
    ),
    Slide(
        "The paper's translation d stops that",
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
        "What a thief gets back",
        _equations(("ẑ = R(RᵀR)⁻¹x\nexact after ⌈N/M⌉ leaks", "Face paper, section III-D")),
        Protection.WRAPPED,
        scene=Demonstration.theft,
    ),
    Slide(
        "PCA first, and two leaks are enough",
        _equations(("PCARP: ⌈J/M⌉ = 2\nRP: ⌈17,154 / 200⌉ = 86", "Face paper, section IV-C")),
        scene=lambda _: _leaks(),
        keyed=False,
    ),
)
