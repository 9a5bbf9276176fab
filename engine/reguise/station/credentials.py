"""What a new PIN or passphrase must be."""

from reguise.errors import UsageError

SHORTEST_PIN = 6
SHORTEST_PASSPHRASE = 8


def check_pin(pin: str) -> str:
    return _checked("PIN", pin, SHORTEST_PIN)


def check_passphrase(passphrase: str) -> str:
    return _checked("passphrase", passphrase, SHORTEST_PASSPHRASE)


def _checked(what: str, secret: str, shortest: int) -> str:
    if len(secret.strip()) < shortest:
        raise UsageError(f"A {what} needs at least {shortest} characters; got {len(secret.strip())}.")
    return secret
