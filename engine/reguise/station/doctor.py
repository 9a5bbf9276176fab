"""What works on this machine, what does not, and what would mend it. Nothing here changes the station."""

import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from enum import StrEnum

from reguise.capture.camera import Camera
from reguise.capture.microphone import listen
from reguise.engines.catalogue import ENGINES, Modality, load_engine
from reguise.errors import DeviceError, NoStation, ReguiseError, StationError
from reguise.models.catalogue import MODELS, Model
from reguise.models.install import require_genuine
from reguise.settings import Settings
from reguise.station.facade import Station
from reguise.station.operator import NOT_SET
from reguise.station.reading import every_active
from reguise.storage.store import Keys

_SILENT_BLOCKS = 5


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
    """Unless all is well, this ends with what to do."""


def examine(open_station: Callable[[], Station] = Station) -> Iterator[Check]:
    """Each check as soon as it is made."""
    settings = Settings()
    try:
        station = open_station()
        keys = Station.keys_in(station.folder)
    except ReguiseError as error:
        yield Check("Station", Health.MISSING if isinstance(error, NoStation) else Health.BROKEN, str(error))
        yield _check("Keyring", _keyring, Health.MISSING, "`reguise init --keys passphrase` needs none.")
    else:
        place = "the OS keyring" if keys is Keys.OS else "a passphrase vault"
        yield Check("Station", Health.OK, f"In {station.folder}, with its keys in {place}.")
        yield _check("Enrolments", lambda: _enrolments(station))
        yield _check("Settings", lambda: _settings(station))
        yield _check("Operator passphrase", lambda: _operator(station), Health.MISSING)
        with suppress(ReguiseError):
            settings = station.settings()
    yield _check("Built-in engines", _built_in_engines)
    yield from map(_model, MODELS)
    yield from check_devices(settings)


def check_devices(settings: Settings) -> Iterator[Check]:
    yield _check("Camera", lambda: _camera(settings), Health.MISSING)
    yield _check("Microphone", lambda: _microphone(settings), Health.MISSING)


def _check(subject: str, test: Callable[[], str], failure: Health = Health.BROKEN, remedy: str = "") -> Check:
    try:
        return Check(subject, Health.OK, test())
    except ReguiseError as error:
        return Check(subject, failure, f"{error} {remedy}".strip())


def _keyring() -> str:
    Station.require_keyring()
    return "The OS keyring answers."


def _enrolments(station: Station) -> str:
    working, faults = every_active(station.store, lambda _: None)
    problems = list(map(str, faults))
    with station.store.session() as session:
        if nameless := sum(session.count(modality) - len(session.heads(modality)) for modality in Modality):
            problems.append(f"Too damaged to name: {nameless:,}. Run `reguise restore FILE`, or enrol them again.")
        if loose := len(session.loose_keys()):
            problems.append(f"Old keys not yet deleted: {loose:,}. Unlock the keyring, and run `reguise doctor` again.")
    for engine in sorted({record.head["engine"] for record in working}):
        if engine in ENGINES and not ENGINES[engine].installed:
            problems.append(f"People on {engine} cannot be verified. Run `reguise models download`.")
    if problems:
        raise StationError(
            " ".join(problems[:5]) + (f" Further problems: {len(problems) - 5:,}." * (len(problems) > 5))
        )
    return f"Whole, and with their keys: {len(working):,}."


def _settings(station: Station) -> str:
    command = station.settings().kiosk_command
    if command and not shutil.which(command[0]):
        raise StationError(f"The kiosk's command {command[0]!r} is not found. Run `reguise config kiosk-command CMD`.")
    return "They can be read."


def _operator(station: Station) -> str:
    if not station.has_operator_passphrase():
        raise StationError(f"{NOT_SET} The kiosk needs it.")
    return "It is set."


def _built_in_engines() -> str:
    return ", ".join(load_engine(name).name for name, listing in ENGINES.items() if not listing.models) + "."


def _model(model: Model) -> Check:
    def genuine() -> str:
        require_genuine(model, model.require())
        return f"Installed. It {model.purpose}."

    return _check(f"Model {model.name}", genuine, Health.BROKEN if model.installed else Health.MISSING)


def _camera(settings: Settings) -> str:
    with Camera(settings.camera) as camera:
        height, width, _ = next(camera.frames(threading.Event())).shape
    return f"It sends pictures of {width} x {height}."


def _microphone(settings: Settings) -> str:
    with closing(listen(settings.microphone, threading.Event())) as blocks:
        for _, block in zip(range(_SILENT_BLOCKS), blocks, strict=False):
            if block.samples.any():
                return f"It records at {block.rate:,} Hz."
    raise DeviceError("It records pure silence. Check that it is not muted, and that Reguise has permission to use it.")
