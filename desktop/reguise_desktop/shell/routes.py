"""The screens. Each is imported when it is first opened, off the GUI thread."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass

from reguise_desktop.widgets.layout import Screen


@dataclass(frozen=True)
class Route:
    title: str
    icon: str
    home: str
    """Its module and class."""
    guarded: bool = True
    needs_station: bool = True

    def load(self) -> Callable[..., Screen]:
        module, _, name = self.home.rpartition(".")
        screen: Callable[..., Screen] = getattr(importlib.import_module(f"reguise_desktop.{module}"), name)
        return screen


ROUTES = {
    "people": Route("People", "people", "people.screen.PeopleScreen"),
    "enrol": Route("Enrol", "add-person", "enrol.EnrolScreen"),
    "verify": Route("Verify", "verify", "verify.VerifyScreen", guarded=False),
    "activity": Route("Activity", "activity", "activity.ActivityScreen"),
    "lab": Route("Lab", "lab", "lab.LabScreen", guarded=False, needs_station=False),
    "doctor": Route("Doctor", "doctor", "doctor.DoctorScreen", needs_station=False),
    "settings": Route("Settings", "settings", "settings.screen.SettingsScreen"),
}
START = "start"
"""Stands in for the places that need a station, until one is open."""
