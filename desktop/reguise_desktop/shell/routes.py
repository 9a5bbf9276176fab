"""The screens. Each is imported when it is first opened, off the GUI thread."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass

from reguise.frontend import Settings
from reguise_desktop.context import Purpose
from reguise_desktop.widgets.layout import Screen


@dataclass(frozen=True)
class Route:
    title: str
    icon: str
    screen_class: str
    """As `module.Class`."""
    guarded: bool = True
    needs_station: bool = True
    under: str = ""
    """For a screen that is not in the sidebar, the one from which it is opened."""
    serves: Callable[[Settings], bool] | None = None
    """For a screen that only some stations need, whether one does."""

    def load(self) -> Callable[..., Screen]:
        module, _, name = self.screen_class.rpartition(".")
        screen: Callable[..., Screen] = getattr(importlib.import_module(f"reguise_desktop.{module}"), name)
        return screen


def _has_kiosk(settings: Settings) -> bool:
    return Purpose.of(settings) is Purpose.KIOSK


def _keeps_a_roll(settings: Settings) -> bool:
    """A door does not see people leave."""
    return _has_kiosk(settings) and settings.mode != "door"


def _may_teach(settings: Settings) -> bool:
    """A station that a command made was never asked what it is for."""
    return settings.purpose in ("", Purpose.LAB)


ROUTES = {
    "kiosk": Route("Kiosk", "kiosk", "checklist.KioskChecklist", serves=_has_kiosk),
    "people": Route("People", "people", "people.screen.PeopleScreen"),
    "enrol": Route("Enrol", "add-person", "enrol.screen.EnrolScreen"),
    "verify": Route("Verify", "verify", "verify.VerifyScreen", guarded=False),
    "here": Route("Who is in", "here", "activity.presence.PresenceScreen", serves=_keeps_a_roll),
    "activity": Route("Activity", "activity", "activity.screen.ActivityScreen"),
    "report": Route("Report", "report", "activity.report.ReportScreen"),
    "lab": Route("Lab", "lab", "lab.LabScreen", guarded=False, needs_station=False, serves=_may_teach),
    "doctor": Route("Doctor", "doctor", "doctor.DoctorScreen", needs_station=False),
    "settings": Route("Settings", "settings", "settings.screen.SettingsScreen"),
    "import": Route("Import people", "roster", "people.importing.ImportScreen", under="people"),
    "guests": Route("Guests", "people", "activity.presence.GuestsScreen", under="people"),
    "forgotten-pin": Route("Forgotten PIN", "pin", "pins.ForgottenPinScreen", under="people"),
    "pin": Route("Change a PIN", "pin", "pins.ChangePinScreen", guarded=False, under="verify"),
}
START = "start"
"""Stands in for the screens that need a station, until one is open."""
