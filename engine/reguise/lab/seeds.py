"""Keys that follow from a seed, so that an experiment can be repeated. They protect nothing."""

import hashlib

from reguise.arrays import Array
from reguise.protection.keys import Key, PresentedKey
from reguise.protection.matrices import normals


def seeded_key(seed: int, *labels: str | int) -> PresentedKey:
    return Key.from_bytes(hashlib.sha512(ascii((seed, *labels)).encode()).digest()).present()


def seeded_normals(shape: tuple[int, ...], seed: int, *labels: str | int) -> Array:
    return normals(seeded_key(seed, *labels).secret, "lab", shape)


def run_seeds(seed: int, keys: int) -> list[int]:
    """A seed for each repeat. No two values of `seed` share one."""
    return [seed + key * 1_000_000 for key in range(keys)]
