"""Keys that follow from a seed, so that an experiment can be repeated. They protect nothing."""

import hashlib

from reguise.protection.keys import Key, PresentedKey


def seeded_key(seed: int, *labels: str | int) -> PresentedKey:
    return Key.from_bytes(hashlib.sha512(ascii((seed, *labels)).encode()).digest()).present()
