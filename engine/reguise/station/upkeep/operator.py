"""The operator's own records: the settings, and the passphrase that guards the window and the way out of the kiosk."""

import hmac
import secrets

from reguise.errors import Cause, DamagedRecord, Locked, Rejected, StationError
from reguise.protection.keys import stretch
from reguise.settings import Settings
from reguise.station.attempts.lockout import OPERATOR_LOCKOUT
from reguise.station.history.activity import Action, event, save
from reguise.station.inputs import as_text, check_passphrase
from reguise.station.records import OperatorRecord, SettingsRecord, counter_in
from reguise.storage.sealing import SALT_BYTES
from reguise.storage.store import Store

NO_OPERATOR = Cause("no-operator-passphrase", "No operator passphrase is set, and the kiosk needs one as its way out.")
DAMAGED_OPERATOR = Cause("damaged-operator", "The operator passphrase's record is damaged.")
NOT_THE_OPERATOR = Cause("wrong-operator-passphrase", "That is not the operator passphrase.")


def change_setting(store: Store, key: str, value: object) -> Settings:
    with store.session() as session:
        before = SettingsRecord.current(session)
        settings, key = before.settings().changed(key, value), key.replace("_", "-")
        after = SettingsRecord(counter=before.counter + 1, chosen={**before.chosen, key: settings.text(key)})
        save(session, after.record(), event(Action.SETTING, detail=f"{key} = {settings.text(key)}"))
    return settings


def reset_settings(store: Store) -> None:
    with store.session() as session:
        defaults = SettingsRecord(counter=counter_in(session, SettingsRecord.KIND) + 1)
        save(session, defaults.record(), event(Action.SETTING, detail="Every setting was reset."))


def set_passphrase(store: Store, passphrase: str) -> None:
    salt = secrets.token_bytes(SALT_BYTES)
    stretched = stretch(check_passphrase(passphrase), salt)
    with store.session() as session:
        record = OperatorRecord(
            counter=counter_in(session, OperatorRecord.KIND) + 1, salt=salt.hex(), hash=stretched.hex()
        )
        entry = event(Action.OPERATOR, detail="The passphrase was set.")
        save(session, record.record(), OPERATOR_LOCKOUT.cleared(), entry)


def require_passphrase(store: Store, passphrase: str, purpose: str) -> None:
    """Raise `Rejected` or `Locked` unless this is the passphrase. `purpose` goes in the log."""
    with store.session() as session:
        try:
            record = OperatorRecord.read(session)
        except DamagedRecord as error:
            raise DamagedRecord(DAMAGED_OPERATOR) from error
        if record is None:
            raise StationError(NO_OPERATOR)
        try:
            OPERATOR_LOCKOUT.count_failure(session)
        except Locked:
            save(session, event(Action.OPERATOR, outcome="locked", detail=purpose))
            raise
        given = stretch(as_text(passphrase, "passphrase"), bytes.fromhex(record.salt))
        if not hmac.compare_digest(given.hex(), record.hash):
            save(session, event(Action.OPERATOR, outcome="rejected", detail=purpose))
            raise Rejected(NOT_THE_OPERATOR)
        save(session, OPERATOR_LOCKOUT.passed(), event(Action.OPERATOR, outcome="accepted", detail=purpose))
