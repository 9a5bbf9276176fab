"""What can go wrong. An error's class is the kind of failure, and its `Cause` says exactly which one."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Cause:
    """Why something failed: a code that is stable for scripts, and its arguments.

    Define one beside the code that raises it, and call it to fill in the arguments. Its sentence suits any reader, so
    it names no command or button: the command line and the window each add their own advice, by the code.
    """

    code: str
    sentence: str = field(compare=False)
    """With a `str.format` field for each argument."""
    arguments: Mapping[str, object] = field(default_factory=dict, compare=False)

    def __call__(self, **arguments: object) -> "Cause":
        return replace(self, arguments={**self.arguments, **arguments})

    def __str__(self) -> str:
        """A cause that concerns one of several files has that file's name in its `source` argument."""
        text = self.sentence.format_map(self.arguments) if self.arguments else self.sentence
        source = self.arguments.get("source")
        return f"{source}: {text}" if source else text


UNEXPECTED = Cause("unexpected", "Something unexpected went wrong: {kind}: {why}")
LIBRARY_MISSING = Cause(
    "library-missing",
    "Windows cannot load a library that Reguise needs ({why}). Install Microsoft's Visual C++ Redistributable for x64 "
    "and, on an N edition, the Media Feature Pack. If that does not help, install Reguise again.",
)


class ReguiseError(Exception):
    """Plain text in place of a cause is for an interface's own complaints, and gets the class's code."""

    code = "error"
    exit_code = 5

    def __init__(self, cause: Cause | str) -> None:
        super().__init__(cause)
        self.cause = cause if isinstance(cause, Cause) else Cause(self.code, "{text}", {"text": cause})


def unexpected(error: Exception) -> ReguiseError:
    """A bug, as an error that an interface can show. Call this while handling it, so that its traceback is logged."""
    logging.getLogger(__name__).error("Something unexpected went wrong.", exc_info=error)
    if isinstance(error, ImportError) and "DLL load failed" in f"{error} {error.__context__}":
        return ReguiseError(LIBRARY_MISSING(why=error.name or "its name is in the log"))
    return ReguiseError(UNEXPECTED(kind=type(error).__name__, why=error))


class UsageError(ReguiseError):
    code = "usage"
    exit_code = 2


class UnknownName(UsageError):
    code = "unknown-name"


class AmbiguousName(UsageError):
    code = "ambiguous-name"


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
    """A live attempt did not show that one living person made it."""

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

    def __init__(self, cause: Cause | str = "Cancelled.") -> None:
        super().__init__(cause)


class Locked(ReguiseError):
    """Too many failures. `retry_after` is in seconds, or None when only an operator can unlock."""

    code = "locked"
    exit_code = 4

    def __init__(self, cause: Cause | str, retry_after: int | None) -> None:
        super().__init__(cause)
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


class RecoveryNeeded(StationError):
    """The TPM answers, but does not open this folder."""

    code = "recovery-needed"


class TpmUnavailable(StationError):
    code = "tpm-unavailable"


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
