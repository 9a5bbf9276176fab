"""What the screens of one open station share, and how one opens another."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from reguise.frontend import Modality, Settings
from reguise_desktop.jobs import Job

if TYPE_CHECKING:
    from reguise.frontend import Factor, Person, Station


class Purpose(StrEnum):
    """What a station is for: the values of the setting `purpose`."""

    KIOSK = "kiosk"
    VERIFY = "verify"
    LAB = "lab"

    @classmethod
    def of(cls, settings: Settings) -> Purpose:
        """A station that was never asked is taken for a kiosk, which demands the most of an enrolment."""
        return next((purpose for purpose in cls if purpose == settings.purpose), cls.KIOSK)


class EnrolMode(Enum):
    NEW = auto()
    REPLACE = auto()
    LOOK = auto()
    UPGRADE = auto()


@dataclass(frozen=True)
class ScreenRequest:
    """What a screen is opened for."""

    person: Person | None = None
    factor: Factor = Modality.FACE
    mode: EnrolMode = EnrolMode.NEW
    tab: str = ""


class Context(QObject):
    route_wanted = Signal(str)
    sample_wanted = Signal()
    kiosk_wanted = Signal(object)
    guard_changed = Signal()
    settings_read = Signal()

    def __init__(
        self, station: Station, *, guarded: bool, unlocked: bool = False, sample: bool = False, home: str = "people"
    ) -> None:
        super().__init__()
        self.station = station
        self.home = home
        """The screen on which the operator starts."""
        self.sample = sample
        """Whether this is the throwaway station of sample people."""
        self.guarded = guarded
        """Whether there is an operator passphrase."""
        self._unlocked = unlocked
        self.request: ScreenRequest | None = None
        """Waits until the screen that it is for has come to the front."""
        self.settings: Settings | None = None
        """As `refresh` last read them, which is good enough for choosing what to show."""
        self._reading = Job(self, self._read, lambda _: self._read(Settings()))

    def refresh(self) -> None:
        self._reading.start_in_turn(lambda _: self.station.settings())

    def _read(self, settings: Settings) -> None:
        self.settings = settings
        self.settings_read.emit()

    @property
    def teaching(self) -> bool:
        return self.settings is not None and Purpose.of(self.settings) is Purpose.LAB

    @property
    def operator(self) -> bool:
        """Whether whoever is at the window may manage the station and see scores."""
        return self._unlocked or not self.guarded

    def guard(self, *, unlocked: bool) -> None:
        self.guarded, self._unlocked = True, unlocked
        self.guard_changed.emit()

    def go(self, route: str, request: ScreenRequest | None = None) -> None:
        self.request = request
        self.route_wanted.emit(route)

    def take_request(self) -> ScreenRequest | None:
        request, self.request = self.request, None
        return request
