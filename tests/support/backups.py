"""More stations, and backups that go between them."""

import secrets
from contextlib import suppress
from pathlib import Path

from reguise import Station
from reguise.errors import ReguiseError
from support.stations import PASSPHRASE, verify


def new_station(folder):
    return Station.init(Path(folder, secrets.token_hex(4)), passphrase=PASSPHRASE)


def file_of(station):
    return station.backup(station.folder.with_name(secrets.token_hex(4)), PASSPHRASE).path


def backup_of(station):
    return Station.read_backup(file_of(station), PASSPHRASE)


def admits(station, who="Ada", modality="voice", **options):
    with suppress(ReguiseError):
        return bool(station.verify(who, "pin", **options) if modality == "pin" else verify(station, who, **options))
    return False
