"""An enrolment's key, and what it becomes once the PIN is mixed in."""

import secrets
import unicodedata
from dataclasses import dataclass, field, replace

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand

KEY_BYTES = 32
_LOCKED = b"\1"


def stretch(text: str, salt: bytes) -> bytes:
    """Argon2id of a PIN or passphrase, at RFC 9106's second recommended cost. Stored data depends on it.

    Spaces at its ends do not count: editors and `echo` add them unseen.
    """
    argon2 = Argon2id(salt=salt, length=KEY_BYTES, iterations=3, lanes=4, memory_cost=64 * 1024)
    return argon2.derive(unicodedata.normalize("NFKC", text).strip().encode(errors="surrogatepass"))


def subkey(secret: bytes, label: str) -> bytes:
    """A secret of its own for each label, by HKDF."""
    return HKDFExpand(SHA256(), KEY_BYTES, b"reguise/" + label.encode()).derive(secret)


@dataclass(frozen=True)
class PresentedKey:
    """What a scheme works under: `secret` gives the projection and translation, `wrap` the outer layer."""

    secret: bytes = field(repr=False)
    wrap: bytes = field(repr=False)
    lock: bytes = field(default=b"", repr=False)
    """After a change of PIN, this gives the translation and an inner rotation, since `secret` is the earlier key's."""


@dataclass(frozen=True)
class Key:
    """The secret that the seed and the PIN give is kept for the enrolment's life. Each reissue replaces the wrap."""

    seed: bytes = field(repr=False)
    wrap: bytes = field(repr=False)
    share: bytes = field(default=b"", repr=False)
    """After a change of PIN, the secret is split by XOR: the PIN gives one share, and this is the other."""
    locked: bool = False
    """Whether the PIN gives a lock too. Release 0.2.0 changed PINs without one."""

    @classmethod
    def generate(cls) -> "Key":
        return cls(secrets.token_bytes(KEY_BYTES), secrets.token_bytes(KEY_BYTES))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Key":
        return cls(
            data[:KEY_BYTES],
            data[KEY_BYTES : 2 * KEY_BYTES],
            data[2 * KEY_BYTES : 3 * KEY_BYTES],
            data[3 * KEY_BYTES :] == _LOCKED,
        )

    def to_bytes(self) -> bytes:
        return self.seed + self.wrap + self.share + _LOCKED * self.locked

    def reissued(self) -> "Key":
        return replace(self, wrap=secrets.token_bytes(KEY_BYTES))

    @classmethod
    def under_new_pin(cls, secret: bytes, pin: str) -> tuple["Key", PresentedKey]:
        """A new key that keeps a template's projection, and what it becomes with its PIN."""
        key = cls.generate()
        stretched = stretch(pin, salt=key.seed)
        key = replace(key, share=_xor(secret, subkey(stretched, "share")), locked=True)
        return key, key._from(stretched)

    def derive(self, pin: str | None = None) -> PresentedKey:
        return self._from(self.seed if pin is None else stretch(pin, salt=self.seed))

    def _from(self, stretched: bytes) -> PresentedKey:
        if self.locked:
            return PresentedKey(_xor(subkey(stretched, "share"), self.share), self.wrap, subkey(stretched, "lock"))
        return PresentedKey(_xor(stretched, self.share) if self.share else stretched, self.wrap)


def _xor(one: bytes, other: bytes) -> bytes:
    return bytes(a ^ b for a, b in zip(one, other, strict=True))
