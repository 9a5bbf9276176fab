"""The operator's settings, kept in the store, so that nobody can loosen them by editing a file."""

from reguise.errors import DamagedRecord
from reguise.settings import SETTINGS, Settings
from reguise.storage.records import STATION, Record
from reguise.storage.session import Session

KIND = "settings"


def read_settings(session: Session) -> Settings:
    try:
        record = session.get(KIND, STATION)
    except DamagedRecord as error:
        raise DamagedRecord("The settings were altered or damaged. Run `reguise config --reset`.") from error
    settings = Settings()
    for key, text in record.head.items() if record else ():
        settings = settings.changed(key, text)
    return settings


def settings_record(settings: Settings) -> Record:
    chosen = {key: settings.text(key) for key in SETTINGS if settings.text(key) != Settings().text(key)}
    return Record(KIND, STATION, chosen)
