"""An enrolment's key, and what it becomes once the PIN is mixed in."""

import secrets
import unicodedata
from dataclasses import dataclass, field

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
    """The seed is kept for the enrolment's life. The wrap is replaced at each reissue."""

    seed: bytes = field(repr=False)
    wrap: bytes = field(repr=False)

    @classmethod
    def generate(cls) -> "Key":
        return cls(secrets.token_bytes(KEY_BYTES), secrets.token_bytes(KEY_BYTES))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Key":
        return cls(data[:KEY_BYTES], data[KEY_BYTES:])

    def to_bytes(self) -> bytes:
        return self.seed + self.wrap

    def reissued(self) -> "Key":
        return Key(self.seed, secrets.token_bytes(KEY_BYTES))

    def present(self, pin: str | None = None) -> PresentedKey:
        return PresentedKey(self.seed if pin is None else stretch(pin, salt=self.seed), self.wrap)
