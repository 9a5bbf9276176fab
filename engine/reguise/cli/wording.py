"""Causes, worded for someone at a terminal: the cause's own sentence, and then the command that would mend it."""

from collections.abc import Iterable

from reguise.errors import Cause

_MODELS = "Run `reguise models download`, or `reguise models import DIR`."
_NO_KEYRING = "`reguise init --keys passphrase` needs no keyring."
_RESTORE = "Bring the station back with `reguise restore FILE`."
_MEND = "Restore a backup, or enrol again with `reguise enroll --replace`."
_CAMERA = "Choose another with `reguise config camera NAME`."
_RECOVER = "Run `reguise recover`."
_MANY_FILES = "To compare many files, use `reguise lab evaluate`."

ADVICE = {
    "kiosk-not-installed": "`sudo reguise kiosk install` makes one.",
    "already-enrolled": "Use --replace to start again, or --add for a second look.",
    "ambiguous-name": "`reguise list` shows who is who.",
    "bad-passphrase-file": "REGUISE_PASSPHRASE_FILE names that file.",
    "better-with-pin": "Add one with `reguise pin`.",
    "backup-folder-missing": "Or choose another with `reguise config backup-folder DIR`.",
    "boot-state-changed": _RECOVER,
    "camera-unplugged": _CAMERA,
    "camera-unsupported": _CAMERA,
    "command-not-found": "Run `reguise config kiosk-command CMD`.",
    "damaged-enrolment": _MEND,
    "damaged-operator": "Run `reguise passphrase`.",
    "damaged-person": "Restore a backup, or `reguise remove` them and enrol them again.",
    "damaged-rows": "Run `reguise restore FILE`.",
    "damaged-settings": "Restore a backup, or run `reguise config --reset`.",
    "damaged-store": _RESTORE,
    "download-failed": "Fetch the files that `reguise models list` names on another machine, "
    "and run `reguise models import DIR`.",
    "earlier-copy": "If that is lost, run `reguise restore FILE`, or `reguise recover --bring-back`.",
    "engine-unusable": _MODELS,
    "enrolment-key-missing": _MEND,
    "fits-twice": "`reguise edit WHO --number N` does that.",
    "guessed-encoding": "If they are wrong, give --encoding.",
    "has-no-pin": "Leave out --pin.",
    "ignored-columns": "To read one, add --column FIELD=HEADING.",
    "keychain-denied": _NO_KEYRING,
    "keyring-full": _NO_KEYRING,
    "keyring-unavailable": _NO_KEYRING,
    "keyring-unsafe": f"Unset PYTHON_KEYRING_BACKEND, or remove it from keyringrc.cfg. {_NO_KEYRING}",
    "locked": _MANY_FILES,
    "locked-out": f"Run `reguise unlock`. {_MANY_FILES}",
    "microphone-unplugged": "Choose another with `reguise config microphone NAME`.",
    "login-foreign-file": "`reguise login enable --user` names the service's account.",
    "login-no-accounts": "Run `reguise edit WHO --account USER`.",
    "login-no-passphrase-file": "Set REGUISE_PASSPHRASE_FILE.",
    "login-not-enabled": "Run `reguise login enable` as root.",
    "login-readable-file": "`chmod go-rwx` does that.",
    "login-writable-file": "`chmod go-w` does that.",
    "model-damaged": _MODELS,
    "model-missing": _MODELS,
    "model-unloadable": _MODELS,
    "models-absent": _MODELS,
    "models-damaged": _MODELS,
    "models-not-installed": _MODELS,
    "namesake": "Give numbers with `reguise edit --number` and `reguise enroll --number`.",
    "no-backup-folder": "Run `reguise config backup-folder DIR`.",
    "no-backup-passphrase": "Run `reguise backup --new-passphrase`.",
    "no-models-found": "`reguise models list` names their files.",
    "no-name-column": "Say which with --column name=HEADING.",
    "no-operator-passphrase": "Set one with `reguise passphrase`.",
    "no-pin-elsewhere": "Add one with `reguise pin`.",
    "no-station": "Run `reguise init` to make one.",
    "not-enrolled": "Make one with `reguise enroll`.",
    "not-updated": "Add --update to take the roster's details.",
    "number-needed": "Add --number.",
    "old-pin-elsewhere": "Run `reguise pin --forgotten` for that one too, or revoke it.",
    "other-number": "Leave out --number to replace theirs, or --replace to add another person of that name.",
    "passphrase-required": "Set REGUISE_PASSPHRASE_FILE.",
    "pin-instead": "Add --pin.",
    "pin-required": "Add --pin.",
    "revoked": "Make a new one with `reguise enroll`.",
    "seal-damaged": _RECOVER,
    "settings-kept": "To take them, add --settings.",
    "station-exists": "To make another, set REGUISE_HOME to a new folder.",
    "station-moved": "If it was moved and not copied, run `reguise recover --moved`.",
    "store-key-missing": "Or run `reguise restore FILE`.",
    "tpm-cleared": _RECOVER,
    "tpm-missing": "To move a station off a TPM that is gone, run `reguise backup FILE --recovery`.",
    "tpm-owned": "`reguise recover --owner-password` can use that password.",
    "tpm-owned-since": "Run `reguise recover --owner-password`.",
    "two-columns": "Say which with --column FIELD=HEADING.",
    "unclear-date-column": "If it is, add --column until=HEADING. If not, add --column until= with no heading.",
    "unclear-standing": "To ignore the column, add --column status= or --column suspended=.",
    "unexpected": "Run it again with --verbose for the details.",
    "unknown-name": "`reguise list` shows who is.",
    "unnumbered": "`reguise edit WHO --number N` does that. So does --update, for members in good standing.",
    "vault-missing": "Or run `reguise restore FILE`.",
    "would-bypass-pin": "Add --pin, or --no-pin to go without.",
    "would-drop-pin": "Add --pin, or --no-pin to drop it.",
}


def advised(sentence: str, code: str | None) -> str:
    return f"{sentence} {ADVICE[code]}" if code in ADVICE else sentence


def worded(*causes: Cause) -> str:
    """Advice that several causes share is given once, after them."""
    return " ".join([*map(str, causes), *dict.fromkeys(ADVICE[c.code] for c in causes if c.code in ADVICE)])


def listed(names: Iterable[str], most: int = 40) -> str:
    everyone = list(names)
    return ", ".join(everyone[:most]) + (f" and {len(everyone) - most:,} more" if len(everyone) > most else "")
