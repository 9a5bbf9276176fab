"""The operator passphrase, which guards the window's management screens and the way out of the kiosk."""

import hmac
import math
import secrets

from reguise.errors import DamagedRecord, Locked, Rejected, StationError
from reguise.protection.keys import stretch
from reguise.station.activity import Action, event, save
from reguise.station.credentials import check_passphrase
from reguise.station.lockout import Counter, tally_kind
from reguise.storage.records import STATION, Record
from reguise.storage.sealing import SALT_BYTES
from reguise.storage.store import Store

KIND = "operator"
NOT_SET = "No operator passphrase is set. Set one with `reguise passphrase`."
_COUNTER = Counter(tally_kind(KIND), STATION, most=math.inf)
"""No number of guesses by a visitor shuts the operator out for good."""


def set_passphrase(store: Store, passphrase: str) -> None:
    salt = secrets.token_bytes(SALT_BYTES)
    record = Record(KIND, STATION, {"salt": salt.hex(), "hash": stretch(check_passphrase(passphrase), salt).hex()})
    with store.session() as session:
        save(session, record, _COUNTER.cleared(), event(Action.OPERATOR, detail="The passphrase was set."))


def require_passphrase(store: Store, passphrase: str, purpose: str) -> None:
    """Raise `Rejected` or `Locked` unless this is the passphrase. `purpose` goes in the log."""
    with store.session() as session:
        try:
            record = session.get(KIND, STATION)
        except DamagedRecord as error:
            raise DamagedRecord("The operator passphrase's record is damaged. Run `reguise passphrase`.") from error
        if record is None:
            raise StationError(NOT_SET)
        try:
            session.commit(_COUNTER.failed(_COUNTER.require_open(session)))
        except Locked:
            save(session, event(Action.OPERATOR, outcome="locked", detail=purpose))
            raise
        given = stretch(passphrase, bytes.fromhex(record.head["salt"]))
        if not hmac.compare_digest(given.hex(), record.head["hash"]):
            save(session, event(Action.OPERATOR, outcome="rejected", detail=purpose))
            raise Rejected("That is not the operator passphrase.")
        save(session, _COUNTER.passed(), event(Action.OPERATOR, outcome="accepted", detail=purpose))
