"""What can go wrong. `code` is stable for scripts; the message says what happened and what to do."""


class ReguiseError(Exception):
    code = "error"
    exit_code = 5


class UsageError(ReguiseError):
    code = "usage"
    exit_code = 2


class UnknownName(UsageError):
    code = "unknown-name"


class NotEnrolled(UsageError):
    code = "not-enrolled"


class AlreadyEnrolled(UsageError):
    code = "already-enrolled"


class PinRequired(UsageError):
    code = "pin-required"


class BadSetting(UsageError):
    code = "bad-setting"


class Rejected(ReguiseError):
    """A step that needs an accepted verification, or the operator passphrase, did not get it."""

    code = "rejected"
    exit_code = 1


class Spoof(Rejected):
    """What the camera saw was not one live face."""

    code = "spoof"


class NotAcquired(ReguiseError):
    """There was nothing good enough to compare. This is never counted as a failure."""

    code = "not-acquired"
    exit_code = 3


class UnreadableInput(NotAcquired):
    code = "unreadable-input"


class DeviceError(NotAcquired):
    code = "device"


class Cancelled(ReguiseError):
    code = "cancelled"
    exit_code = 3

    def __init__(self, message: str = "Cancelled.") -> None:
        super().__init__(message)


class Locked(ReguiseError):
    """Too many failures. `retry_after` is in seconds, or None when only an operator can unlock."""

    code = "locked"
    exit_code = 4

    def __init__(self, message: str, retry_after: int | None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class StationError(ReguiseError):
    code = "station"


class NoStation(StationError):
    code = "no-station"


class KeyringUnavailable(StationError):
    code = "keyring-unavailable"


class KeyMissing(StationError):
    code = "key-missing"


class StoreKeyMissing(KeyMissing):
    """Nothing in the store can be read."""


class PassphraseRequired(StationError):
    code = "passphrase-required"


class WrongPassphrase(StationError):
    code = "wrong-passphrase"


class DamagedRecord(StationError):
    code = "damaged-record"


class DamagedStore(StationError):
    code = "damaged-store"


class ModelError(ReguiseError):
    code = "models"


class CannotWrite(ReguiseError):
    code = "cannot-write"
