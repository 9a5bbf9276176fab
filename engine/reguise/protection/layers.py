"""The two keyed layers between projected values v_k and the stored template t_k = Q(v_k + p_k) + o_k.

The translation p is the face paper's d (equations 12 and 13), as its image in the projected space. It comes
from the seed and the PIN, so a wrong PIN leaves the values far from any probe. The rotation Q and the offset o
come from the wrap alone, so a reissue needs neither the PIN nor the person. The offset dwarfs the translation,
or a template's length would link it to its successor.

A new PIN cannot bring a new projection, as the features are gone. It brings a lock instead, which gives a new p and
turns v by a rotation S first: t_k = Q(S v_k + p_k) + o_k. Whoever has the earlier key knows neither.
"""

from collections.abc import Sequence

import numpy as np

from reguise.arrays import Array
from reguise.protection.keys import PresentedKey
from reguise.protection.matrices import normals, orthonormal, rough_factors

TRANSLATION_SCALE = 10.0
OFFSET_SCALE = 1e4


class Wrap:
    """The outer layer, for templates of one shape: a row for each projected vector."""

    def __init__(self, wrap: bytes, shape: tuple[int, ...]) -> None:
        self._rotation = orthonormal(wrap, "rotation", shape[-1], shape[-1])
        self._offset = OFFSET_SCALE * normals(wrap, "offset", shape)

    def put_on(self, values: Array) -> Array:
        return values @ self._rotation.T + self._offset

    def take_off(self, templates: Array) -> Array:
        return (templates - self._offset) @ self._rotation


class Layers:
    """Both layers. `reveal` also takes a stack of templates."""

    def __init__(self, key: PresentedKey, shape: tuple[int, ...]) -> None:
        self._translation = TRANSLATION_SCALE * normals(key.lock or key.secret, "translation", shape)
        self._rotation = orthonormal(key.lock, "rotation", shape[-1], shape[-1]) if key.lock else None
        self.wrap = Wrap(key.wrap, shape)

    def conceal(self, values: Array) -> Array:
        return self.wrap.put_on((values if self._rotation is None else values @ self._rotation.T) + self._translation)

    def reveal(self, templates: Array) -> Array:
        values = self.wrap.take_off(templates) - self._translation
        return values if self._rotation is None else values @ self._rotation


class NoLayers:
    """Stands in for `Layers` in the unprotected baseline."""

    def conceal(self, values: Array) -> Array:
        return values

    def reveal(self, templates: Array) -> Array:
        return templates


def roughly_revealed(keys: Sequence[PresentedKey], templates: Array) -> Array:
    """As `Layers.reveal`, by `rough_factors`, for a stack of templates whose keys have no lock."""
    shape = templates.shape[1:]
    gaussian, lower = rough_factors([key.wrap for key in keys], "rotation", shape[-1], shape[-1])
    centred = templates - OFFSET_SCALE * np.stack([normals(key.wrap, "offset", shape) for key in keys])
    turned = np.asarray(np.linalg.solve(lower, (centred @ gaussian).mT).mT, np.float64)
    return turned - TRANSLATION_SCALE * np.stack([normals(key.secret, "translation", shape) for key in keys])


def rewrap(template: Array, old_wrap: bytes, new_wrap: bytes) -> Array:
    """Reissue a template of either scheme."""
    return Wrap(new_wrap, template.shape).put_on(Wrap(old_wrap, template.shape).take_off(template))


def rekey(template: Array, old: PresentedKey, new: PresentedKey) -> Array:
    """Put a template under a key with the same projection. `old` must be right, or the template is lost."""
    return Layers(new, template.shape).conceal(Layers(old, template.shape).reveal(template))


def is_revealed(values: Array) -> bool:
    """Whether the right key took the layers off. `values` should be small, and a wrong key leaves them huge."""
    return bool((values**2).mean() < (TRANSLATION_SCALE / 2) ** 2)
