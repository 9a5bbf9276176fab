"""A user's own scheme: the protocol that it follows, how it is loaded, and how its mistakes are reported."""

import inspect
import runpy
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from reguise.arrays import Array
from reguise.errors import Cause, UsageError
from reguise.lab.accuracy.metrics import Indices
from reguise.lab.schemes.paper import COLOURS, Measure
from reguise.lab.schemes.training import Fit, Transform, principal_components

SCHEME_FAILED = Cause("scheme-failed", "The scheme {scheme} failed{where}: {why}")
NO_SCHEME_CLASS = Cause(
    "no-scheme-class",
    "{path} must define one class with a protect method, or be named as FILE.py:CLASS; it has {found}.",
)
BAD_FIT = Cause(
    "bad-scheme-fit",
    "{scheme}.fit runs once, before any key. Make it a @staticmethod fit(vectors, labels, m) that returns a function.",
)
BAD_SCHEME_OUTPUT = Cause("bad-scheme-output", "{scheme}.{method} must return {wanted}; got {got}.")


class VectorProtection(Protocol):
    """A scheme under one key. docs/lab.md describes its optional `fit`, `probe`, `compare`, `link` and `matrix`."""

    def protect(self, vectors: Array) -> Any:
        """A template for each row."""


SchemeClass = Callable[[int, int, np.random.Generator], VectorProtection]
"""Called with N, M and a generator, which is the key."""


@dataclass(frozen=True)
class OwnScheme:
    name: str
    make: SchemeClass

    @classmethod
    def of(cls, given: "str | Path | SchemeClass") -> "OwnScheme":
        """From a class, or from `FILE.py` or `FILE.py:CLASS`, which is run."""
        name, make = (getattr(given, "__name__", type(given).__name__), given) if callable(given) else _load(given)
        # Results are kept by name, so it must differ from those of the paper's methods.
        return cls(f"{name} (yours)" if name in COLOURS else name, make)

    def __call__(self, n: int, m: int, random: np.random.Generator) -> "Checked":
        with _reporting(self.name):
            return Checked(self.name, self.make(n, m, random), n)

    @property
    def fit(self) -> Fit | None:
        own: Fit | None = getattr(self.make, "fit", None)
        if own is None or own is principal_components:
            return own
        if inspect.isfunction(inspect.getattr_static(self.make, "fit")):
            raise UsageError(BAD_FIT(scheme=self.name))

        def checked(vectors: Array, labels: Indices, m: int) -> Transform:
            with _reporting(self.name):
                transform = own(vectors.copy(), labels.copy(), m)
            if not callable(transform):
                raise UsageError(BAD_FIT(scheme=self.name))
            return lambda rows: _rows_from(self.name, "fit's function", transform, rows).astype(np.float64)

        return checked


def _load(given: str | Path) -> tuple[str, SchemeClass]:
    file, _, wanted = str(given).rpartition(".py")
    path, wanted = Path(f"{file}.py"), wanted.removeprefix(":")
    with _reporting(path.name):
        defined = runpy.run_path(str(path), run_name="own_scheme")
    classes: dict[str, Any] = {
        name: each
        for name, each in defined.items()
        if inspect.isclass(each) and hasattr(each, "protect")
        if (name == wanted if wanted else each.__module__ == "own_scheme")
    }
    if len(classes) != 1:
        raise UsageError(NO_SCHEME_CLASS(path=path, found=", ".join(classes) or "none"))
    return classes.popitem()


class Checked:
    """Passes the user's code copies, so that it cannot change the features, and checks what comes back."""

    def __init__(self, name: str, protection: VectorProtection, n: int) -> None:
        self._name, self._protection = name, protection
        matrix = np.asarray(getattr(protection, "matrix", ()))
        self.matrix: Array | None = matrix.astype(np.float64) if matrix.shape[:-1] == (n,) and _finite(matrix) else None

    def protect(self, vectors: Array) -> Array:
        return _rows_from(self._name, "protect", self._protection.protect, vectors)

    def probe(self, vectors: Array) -> Array:
        own = getattr(self._protection, "probe", None)
        return _rows_from(self._name, "probe", own, vectors) if own else self.protect(vectors)

    def compare(self, templates: Array, probes: Array) -> Array:
        return self._scores("compare", templates, probes)

    def link(self, templates: Array, others: Array) -> Array:
        """Between two stored templates. `compare` will do unless it takes probes of another form."""
        apart = any(hasattr(self._protection, name) for name in ("link", "probe"))
        return self._scores("link" if apart else "compare", templates, others)

    def _scores(self, method: str, rows: Array, columns: Array) -> Array:
        """The cosine, if the scheme has no such method."""
        with _reporting(self._name):
            if not (own := getattr(self._protection, method, None)):
                return np.nan_to_num(Measure.ANGLE.similarity(rows.astype(np.float64), columns.astype(np.float64)))
            scores = np.asarray(own(rows.copy(), columns.copy()))
        if scores.shape != (len(rows), len(columns)) or not _finite(scores):
            raise _wrong(self._name, method, f"{len(rows)} rows of {len(columns)} finite scores", scores)
        return scores.astype(np.float64)


def _rows_from(scheme: str, method: str, call: Transform, vectors: Array) -> Array:
    with _reporting(scheme):
        rows = np.asarray(call(vectors.copy()))
    if rows.ndim != 2 or len(rows) != len(vectors) or not rows.size or not _finite(rows):
        raise _wrong(scheme, method, f"a row of finite numbers for each of the {len(vectors)} vectors", rows)
    return rows


def _wrong(scheme: str, method: str, wanted: str, got: Any) -> UsageError:
    kind = "" if _finite(got) else ", not all of it finite numbers"
    return UsageError(
        BAD_SCHEME_OUTPUT(scheme=scheme, method=method, wanted=wanted, got=f"the shape {got.shape}{kind}")
    )


def _finite(values: Any) -> bool:
    return values.dtype.kind in "biuf" and bool(np.isfinite(values).all())


@contextmanager
def _reporting(name: str) -> Iterator[None]:
    """Name the line of the user's code at which it failed."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if frame.filename not in (__file__, "<frozen runpy>", runpy.__file__)]
        lines = [frame.lineno for frame in theirs if frame.filename == theirs[0].filename]
        where = f" at line {lines[-1]}" if lines else ""
        raise UsageError(SCHEME_FAILED(scheme=name, where=where, why=f"{type(error).__name__}: {error}")) from error
