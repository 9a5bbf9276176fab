"""Keys that follow from a seed, so that an experiment can be repeated. They protect nothing."""

import hashlib

import numpy as np

from reguise.arrays import Array
from reguise.protection.keys import Key, PresentedKey


def seeded_key(seed: int, *labels: str | int) -> PresentedKey:
    return Key.from_bytes(hashlib.sha512(ascii((seed, *labels)).encode()).digest()).derive()


def generator_of(key: PresentedKey) -> np.random.Generator:
    """The key as the papers' schemes and a user's own take it."""
    return np.random.default_rng(int.from_bytes(key.secret))


def seeded_normals(shape: tuple[int, ...], seed: int, *labels: str | int) -> Array:
    return generator_of(seeded_key(seed, *labels)).standard_normal(shape)


def run_seeds(seed: int, keys: int) -> list[int]:
    """A seed for each repeat. No two values of `seed` share one."""
    return [seed + key * 1_000_000 for key in range(keys)]
