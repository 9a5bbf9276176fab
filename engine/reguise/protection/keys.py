"""An enrolment's key, and what it becomes once the PIN is mixed in."""

import secrets
import unicodedata
from dataclasses import dataclass, field, replace

from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

KEY_BYTES = 32


def stretch(text: str, salt: bytes) -> bytes:
    """Argon2id of a PIN or passphrase, at RFC 9106's second recommended cost. Stored data depends on it.

    Spaces at its ends do not count: editors and `echo` add them unseen.
    """
    argon2 = Argon2id(salt=salt, length=KEY_BYTES, iterations=3, lanes=4, memory_cost=64 * 1024)
    return argon2.derive(unicodedata.normalize("NFKC", text).strip().encode(errors="surrogatepass"))


@dataclass(frozen=True)
class PresentedKey:
    """What a scheme works under: `secret` gives the projection and translation, `wrap` the outer layer."""

    secret: bytes = field(repr=False)
    wrap: bytes = field(repr=False)


@dataclass(frozen=True)
class Key:
    """The secret that the seed and the PIN give is kept for the enrolment's life. Each reissue replaces the wrap."""

    seed: bytes = field(repr=False)
    wrap: bytes = field(repr=False)
    share: bytes = field(default=b"", repr=False)
    """After a change of PIN, the secret is split by XOR: the stretched PIN is one share, and this the other."""

    @classmethod
    def generate(cls) -> "Key":
        return cls(secrets.token_bytes(KEY_BYTES), secrets.token_bytes(KEY_BYTES))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Key":
        return cls(data[:KEY_BYTES], data[KEY_BYTES : 2 * KEY_BYTES], data[2 * KEY_BYTES :])

    def to_bytes(self) -> bytes:
        return self.seed + self.wrap + self.share

    def reissued(self) -> "Key":
        return replace(self, wrap=secrets.token_bytes(KEY_BYTES))

    def with_new_pin(self, old: str | None, new: str) -> "Key":
        """A key that gives the same secret under another PIN. `old` must be right, or the template is lost."""
        seed = secrets.token_bytes(KEY_BYTES)
        return Key(seed, self.wrap, _xor(self.present(old).secret, stretch(new, salt=seed)))

    def present(self, pin: str | None = None) -> PresentedKey:
        secret = self.seed if pin is None else stretch(pin, salt=self.seed)
        return PresentedKey(_xor(secret, self.share) if self.share else secret, self.wrap)


def _xor(one: bytes, other: bytes) -> bytes:
    return bytes(a ^ b for a, b in zip(one, other, strict=True))
