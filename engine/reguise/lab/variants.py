"""An engine's scheme, changed for an experiment: another M, or the papers' form without translation."""

from dataclasses import dataclass, replace
from typing import Any, cast

from reguise.arrays import Array
from reguise.engines.base import Engine
from reguise.protection import matrices
from reguise.protection.keys import PresentedKey
from reguise.protection.layers import NoLayers
from reguise.protection.prp import PRP, MixtureMatcher
from reguise.protection.translated_rp import ProjectionMatcher, TranslatedRP

Projecting = TranslatedRP | PRP
Keyed = ProjectionMatcher | MixtureMatcher

FEW_KEYS = 8
"""How many projections an experiment draws where each is costly."""


def costly(scheme: object) -> bool:
    """Whether a key's projection has millions of entries, as that of the paper's pixels has."""
    return isinstance(scheme, TranslatedRP) and scheme.n * scheme.m > 1_000_000


def scheme_of(engine: Engine[Any], m: int | None = None) -> Projecting:
    scheme = cast(Projecting, engine.scheme)
    return scheme if m is None else replace(scheme, m=m)


def width_of(scheme: Projecting) -> int:
    """The dimensions before projection: the face paper's N, or the voice paper's p."""
    return scheme.n if isinstance(scheme, TranslatedRP) else scheme.p


def shape_of(scheme: Projecting) -> tuple[int, int]:
    """A template's rows and columns."""
    return 1 if isinstance(scheme, TranslatedRP) else len(scheme.background.weights), scheme.m


class Rotation(NoLayers):
    """The wrap's rotation alone. It only makes one random projection into another."""

    def __init__(self, key: PresentedKey, m: int) -> None:
        self._rotation = matrices.orthonormal(key.wrap, "rotation", m, m)

    def conceal(self, values: Array) -> Array:
        return values @ self._rotation.T

    def reveal(self, templates: Array) -> Array:
        return templates @ self._rotation


@dataclass(frozen=True)
class Untranslated:
    """Plain random projection, with neither the translation nor the offset."""

    scheme: Projecting

    def under(self, key: PresentedKey) -> Keyed:
        return replace(self.scheme.under(key), layers=Rotation(key, self.scheme.m))

    def unprotected(self) -> Keyed:
        return self.scheme.unprotected()
