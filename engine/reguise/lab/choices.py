"""What can be chosen in an experiment, and the checks on it. Importing this loads nothing heavy."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

from reguise.errors import Cause, UsageError

if TYPE_CHECKING:
    from reguise.lab.data.vectors import Vectors

Data = Union[Path, "Vectors", None]
"""A folder laid out as DIR/PERSON/FILE, a file of vectors, or vectors in memory. None stands for the samples."""
SchemeChoice = str | Path | Callable[..., Any]
"""A name in `SCHEMES`, or a user's own: a class, `FILE.py` or `FILE.py:CLASS`."""

PLOT_FORMATS = (".png", ".svg", ".pdf")
SHIPPED = "reguise"
SCHEMES = {
    SHIPPED: "Reguise",
    "rp": "RP",
    "pcarp": "PCARP",
    "mrp": "MRP",
    "biohashing": "BioHashing",
    "iom": "Index-of-Max",
    "commitment": "Fuzzy commitment",
    "prp": "PRP",
    "prp-em": "PRP with EM",
}
PAPERS_FOUR = "paper"
"""RP, PCARP, MRP and BioHashing side by side. Where an experiment lists this first, any other scheme joins them."""
MOST_CURVES = 12

WRONG_ENGINE = Cause("wrong-engine", "{experiment} cannot use the engine {engine!r}.")
WRONG_SCHEME = Cause("wrong-scheme", "{experiment} cannot use the scheme {scheme!r}. It takes {known}.")
VECTORS_HAVE_NO_ENGINE = Cause("vectors-have-no-engine", "Vectors are features already, so they take no engine.")
NO_SUCH_DATA = Cause("no-such-data", "{path} is not a folder, nor a file of vectors.")
NO_SUCH_SETTING = Cause("no-such-setting", "{experiment} has no setting {name!r}.")
OUT_OF_RANGE = Cause("out-of-range", "{name} must be {kind} from {least:,} to {most:,}; got {value}.")
TOO_MANY_CURVES = Cause("too-many-curves", "One plot takes at most {most} curves; got {count}.")


class Reads(Enum):
    NOTHING = auto()
    """A calculator."""
    PICTURES = auto()
    FEATURES = auto()
    SEVERAL = auto()
    """The features of each of a list of curves."""


@dataclass(frozen=True)
class CurveChoice:
    """One curve of a comparison. An `m` of 0 stands for the usual one."""

    data: Data = None
    engine: str = ""
    scheme: SchemeChoice = SHIPPED
    m: int = 0


@dataclass(frozen=True)
class Setup:
    """One run's choices. An experiment reads only those that it lists."""

    data: Data = None
    engine: str = ""
    scheme: SchemeChoice = SHIPPED
    curves: tuple[CurveChoice, ...] = ()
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
    differing: float = 0.0
    fmr: float = 0.01


@dataclass(frozen=True)
class Number:
    """A field of `Setup`. It is a whole number if its default is, and a least value of 0 may mean the usual one."""

    name: str
    label: str
    default: float
    least: float
    most: float
    meaning: str
    usual_at_zero: bool = False

    @property
    def whole(self) -> bool:
        return isinstance(self.default, int)

    def checked(self, value: Any) -> float:
        right_kind = hasattr(value, "__index__" if self.whole else "__float__")
        if not right_kind or not self.least <= value <= self.most:
            kind = "a whole number" if self.whole else "a number"
            raise UsageError(OUT_OF_RANGE(name=self.name, kind=kind, least=self.least, most=self.most, value=value))
        return int(value) if self.whole else float(value)


@dataclass(frozen=True)
class Experiment:
    name: str
    group: str
    title: str
    question: str
    function: str
    """`package.module:function` in `reguise.lab`."""
    numbers: tuple[Number, ...]
    engines: tuple[str, ...] = ()
    """Those that it can use, the default first."""
    schemes: tuple[str, ...] = ()
    """Those that it can use, the default first. With any, it takes a user's own too."""
    reads: Reads = Reads.FEATURES

    @property
    def takes_vectors(self) -> bool:
        """One with no choice of scheme studies pictures or frames of speech themselves."""
        return bool(self.schemes)

    def setup(
        self,
        data: str | os.PathLike[str] | Vectors | None = None,
        engine: str | None = None,
        scheme: SchemeChoice | None = None,
        curves: Sequence[CurveChoice] = (),
        **given: float,
    ) -> Setup:
        """Check the choices, and fill in the rest."""
        unknown = given.keys() - {number.name for number in self.numbers}
        unknown |= {"curves"} if curves and self.reads is not Reads.SEVERAL else set()
        unknown |= {"data"} if data is not None and self.reads is Reads.NOTHING else set()
        if unknown:
            raise UsageError(NO_SUCH_SETTING(experiment=self.name, name=min(unknown)))
        if len(curves) > MOST_CURVES:
            raise UsageError(TOO_MANY_CURVES(most=MOST_CURVES, count=len(curves)))
        numbers = {number.name: number for number in self.numbers}
        values: dict[str, Any] = {name: each.checked(given.get(name, each.default)) for name, each in numbers.items()}
        checked = (
            CurveChoice(
                *self._source(each.data, each.engine), self._scheme(each.scheme), int(numbers["m"].checked(each.m))
            )
            for each in curves
        )
        return Setup(*self._source(data, engine), self._scheme(scheme), tuple(checked), **values)

    def _source(self, given: str | os.PathLike[str] | Vectors | None, engine: str | None) -> tuple[Data, str]:
        data = Path(given) if isinstance(given, str | os.PathLike) else given
        if isinstance(data, Path) and not data.exists():
            raise UsageError(NO_SUCH_DATA(path=data))
        if engine and engine not in self.engines:
            raise UsageError(WRONG_ENGINE(experiment=self.name, engine=engine))
        if engine and is_vectors(data):
            raise UsageError(VECTORS_HAVE_NO_ENGINE)
        return data, "" if is_vectors(data) else engine or next(iter(self.engines), "")

    def _scheme(self, scheme: SchemeChoice | None) -> SchemeChoice:
        if scheme is None:
            return next(iter(self.schemes), SHIPPED)
        own = callable(scheme) or str(scheme).endswith(".py") or ".py:" in str(scheme)
        if scheme not in self.schemes and not (own and self.schemes):
            known = f"{', '.join(self.schemes)} or a Python file of your own" if self.schemes else "none"
            raise UsageError(WRONG_SCHEME(experiment=self.name, scheme=str(scheme), known=known))
        return scheme


def is_vectors(data: Data) -> bool:
    return data.exists() and not data.is_dir() if isinstance(data, Path) else data is not None
