"""What works on this machine, what does not, and what would mend it. Nothing here changes the station."""

import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from reguise.capture.camera import Camera
from reguise.capture.microphone import listen
from reguise.engines.catalogue import ENGINES, load_engine
from reguise.errors import Cause, DeviceError, NoStation, ReguiseError, StationError
from reguise.files import writing
from reguise.models import parameters
from reguise.models.catalogue import ModelState
from reguise.plurals import counted
from reguise.settings import Settings
from reguise.station.backups import folder as backup_folder
from reguise.station.enrolments.templates import every_active
from reguise.station.facade import Station
from reguise.station.members.people import enrolment_of
from reguise.station.records import FACTORS, LOCAL_PREFIX
from reguise.station.upkeep.model_states import model_states
from reguise.station.upkeep.operator import NO_OPERATOR
from reguise.storage.tpm_vault import TpmVault
from reguise.storage.vault import OS_KEYRING, TPM_VAULT

_SILENT_BLOCKS = 5
_MOST_PROBLEMS = 5
_ROOM_NEEDED = 1 << 18
"""Bytes that must be free on the station's disk: a few enrolments, and the journal of their commit."""

DAMAGED_ROWS = Cause("damaged-rows", "Other records that are damaged: {count:,}.")
OLD_KEYS = Cause("old-keys", "Old keys not yet deleted: {count:,}. Mend the keyring or the TPM, and check again.")
ENGINE_UNUSABLE = Cause("engine-unusable", "{people} cannot be verified until the models are installed.")
MODELS_DAMAGED = Cause("models-damaged", "These are damaged, and nothing that needs them works: {names}.")
MODELS_ABSENT = Cause("models-absent", "These are not installed: {names}. With them, fewer owners are turned away.")
MORE_PROBLEMS = Cause("more-problems", "Further problems: {count:,}.")
ONLY_SILENCE = Cause(
    "only-silence", "It records pure silence. Check that it is not muted, and that Reguise has permission to use it."
)


class Health(StrEnum):
    OK = "ok"
    MISSING = "missing"
    """Something that a station can do without."""
    BROKEN = "broken"


@dataclass(frozen=True)
class Check:
    subject: str
    health: Health
    detail: str
    causes: tuple[Cause, ...] = ()
    """Unless all is well, the detail is these in words."""


def examine(open_station: Callable[[], Station] = Station) -> Iterator[Check]:
    """Each check as soon as it is made."""
    settings = Settings()
    try:
        station = open_station()
    except ReguiseError as error:
        yield _failed("Station", Health.MISSING if isinstance(error, NoStation) else Health.BROKEN, error.cause)
        for subject, kind in (("Keyring", OS_KEYRING), ("TPM", TPM_VAULT)):
            obstacle = kind.obstacle()
            yield _failed(subject, Health.MISSING, obstacle) if obstacle else Check(subject, Health.OK, "It answers.")
    else:
        yield _check("Station", lambda: _place(station))
        if isinstance(vault := station.store.vault, TpmVault):
            yield _check("TPM", lambda: _tpm(station, vault), Health.MISSING if vault.warning() else Health.BROKEN)
        yield _check("Disk", lambda: _disk(station.folder))
        yield _check("Enrolments", lambda: _enrolments(station))
        yield _check("Settings", lambda: _settings(station))
        yield _check("Operator passphrase", lambda: _operator(station), Health.MISSING)
        with suppress(ReguiseError):
            settings = station.settings()
        failure = Health.BROKEN if settings.backup_folder else Health.MISSING
        yield _check("Backups", lambda: backup_folder.health(station.store), failure)
    yield _check("Built-in engines", _built_in_engines)
    yield _models()
    yield _check("Camera", lambda: _camera(settings), Health.MISSING)
    yield _check("Microphone", lambda: _microphone(settings), Health.MISSING)


def _check(subject: str, test: Callable[[], str | list[Cause]], failure: Health = Health.BROKEN) -> Check:
    """`test` says what is well, or gives or raises what is not."""
    try:
        found = test()
    except ReguiseError as error:
        found = [error.cause]
    return Check(subject, Health.OK, found) if isinstance(found, str) else _failed(subject, failure, *found)


def _failed(subject: str, health: Health, *causes: Cause) -> Check:
    if len(causes) > _MOST_PROBLEMS:
        causes = (*causes[:_MOST_PROBLEMS], MORE_PROBLEMS(count=len(causes) - _MOST_PROBLEMS))
    return Check(subject, health, " ".join(map(str, causes)), causes)


def _place(station: Station) -> str:
    with station.store.session() as session:
        session.require_original()
    return f"In {station.folder}, with its keys in {station.vault.place}."


def _tpm(station: Station, vault: TpmVault) -> str | list[Cause]:
    with station.store.session():
        counter = f"It answers. The station's counter is at its NV index {vault.counter():#x}."
        return [warning] if (warning := vault.warning()) else counter


def _disk(folder: Path) -> str:
    """Only a write shows a quota, a full disk and a read-only one alike."""
    with writing(folder), tempfile.TemporaryFile(dir=folder) as file:
        file.write(os.urandom(_ROOM_NEEDED))
        file.flush()
        os.fsync(file.fileno())
    return f"It can be written, and has {shutil.disk_usage(folder).free / 1e9:,.1f} GB free."


def _enrolments(station: Station) -> str | list[Cause]:
    working, faults = every_active(station.store)
    problems = [fault.cause for fault in faults]
    with station.store.session() as session:
        counts = {kind: count for kind, count in session.counts().items() if not kind.startswith(LOCAL_PREFIX)}
        unreadable = [r for factor in FACTORS for r in session.headers_even_if_damaged(factor) if not r.head]
        among_faults = sum(session.has(r.kind, r.subject, keyed=True) for r in unreadable)
        if damaged := sum(count - len(session.heads(kind)) for kind, count in counts.items()) - among_faults:
            problems.append(DAMAGED_ROWS(count=damaged))
        if loose := len(session.loose_keys()):
            problems.append(OLD_KEYS(count=loose))
    enrolments = [enrolment_of(*held) for held in working]
    if stranded := {e.person_id for e in enrolments if e.lacks_models}:
        problems.append(ENGINE_UNUSABLE(people=counted(len(stranded), "person", "people")))
    return problems or f"{counted(len(working), 'enrolment')} checked, and none is damaged."


def _settings(station: Station) -> str | list[Cause]:
    obstacle = station.settings().command_obstacle()
    return [obstacle] if obstacle else "They can be read."


def _operator(station: Station) -> str:
    if not station.has_operator_passphrase():
        raise StationError(NO_OPERATOR)
    return "It is set."


def _built_in_engines() -> str:
    parameters.check_all()
    engines = [load_engine(name) for name, listing in ENGINES.items() if not listing.models]
    return f"All {len(engines)} load, and their files are whole."


def _models() -> Check:
    states = model_states()
    if damaged := [model.name for model, state in states.items() if state is ModelState.DAMAGED]:
        return _failed("Models", Health.BROKEN, MODELS_DAMAGED(names=", ".join(damaged)))
    if missing := [model.name for model, state in states.items() if state is ModelState.MISSING]:
        return _failed("Models", Health.MISSING, MODELS_ABSENT(names=", ".join(missing)))
    return Check("Models", Health.OK, f"All {len(states)} are installed, and whole.")


def _camera(settings: Settings) -> str:
    with Camera(settings.camera) as camera:
        height, width, _ = next(camera.frames(threading.Event())).shape
    return f"It sends pictures of {width} x {height}."


def _microphone(settings: Settings) -> str:
    with closing(listen(settings.microphone, threading.Event())) as blocks:
        for _, block in zip(range(_SILENT_BLOCKS), blocks, strict=False):
            if block.samples.any():
                return f"It records at {block.rate:,} Hz."
    raise DeviceError(ONLY_SILENCE)
