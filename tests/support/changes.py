"""Every change to a station's keys, and a way to see whom the station admits."""

from reguise import Station
from support.stations import add_look, enroll, verify

CHANGES = {
    "enrol": lambda station, backup: enroll(station, "Cy", person=2),
    "re-enrol": lambda station, backup: enroll(station, "Ada", person=2, replace=True),
    "add a look": lambda station, backup: add_look(station, "Ada"),
    "reissue": lambda station, backup: station.reissue("Ada"),
    "reissue all": lambda station, backup: station.reissue_all(),
    "revoke": lambda station, backup: station.revoke("Ada"),
    "remove": lambda station, backup: station.remove("Ada"),
    "restore": lambda station, backup: station.restore(backup, bring_back=["Cy"]),
}
"""Each starts from Ada and Bo, with sample voices 0 and 1. The backup holds Cy too, with voice 2."""
BEFORE = {"Ada": 0, "Bo": 1}
AFTER = {
    "enrol": {**BEFORE, "Cy": 2},
    "re-enrol": {**BEFORE, "Ada": 2},
    "revoke": {**BEFORE, "Ada": "revoked"},
    "remove": {"Bo": 1},
    "restore": {**BEFORE, "Cy": 2},
}


def prepare(station, backup_file):
    """Bring an empty station to `BEFORE`, and return the backup."""
    for person, name in enumerate(("Ada", "Bo", "Cy")):
        enroll(station, name, person=person)
    station.backup(backup_file, "the backup's passphrase")
    station.remove("Cy")
    return Station.read_backup(backup_file, "the backup's passphrase")


def put_back(station, backup, found):
    """Bring a station from the state `found` to `BEFORE`."""
    for name, state in found.items():
        if BEFORE.get(name) != state:
            station.remove(name)
    if found != BEFORE:
        station.restore(backup, bring_back=["Ada"])


def admitted(station):
    """For each person, which sample voice is accepted as theirs."""

    def voice(person):
        likeliest_first = dict.fromkeys((BEFORE.get(person.name, 2), 2))
        return next((n for n in likeliest_first if verify(station, person.name, person=n)), "nobody")

    return {person.name: voice(person) if person.voice.active else "revoked" for person in station.people()}
