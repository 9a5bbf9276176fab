"""What the screens of one open station share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from reguise import Modality

if TYPE_CHECKING:
    from reguise import Station


@dataclass(frozen=True)
class ScreenRequest:
    """Whom a screen is opened for."""

    name: str = ""
    modality: Modality = Modality.FACE
    replace: bool = False
    add: bool = False
    with_pin: bool = False


class Context(QObject):
    route_wanted = Signal(str)
    sample_wanted = Signal()
    kiosk_wanted = Signal(object)
    guard_changed = Signal()

    def __init__(self, station: Station, *, guarded: bool, unlocked: bool = False, sample: bool = False) -> None:
        super().__init__()
        self.station = station
        self.sample = sample
        """Whether this is the throwaway station of sample people."""
        self.guarded = guarded
        """Whether there is an operator passphrase."""
        self._unlocked = unlocked
        self._request: ScreenRequest | None = None

    @property
    def operator(self) -> bool:
        """Whether whoever is at the window may manage the station and see scores."""
        return self._unlocked or not self.guarded

    def guard(self, *, unlocked: bool) -> None:
        self.guarded, self._unlocked = True, unlocked
        self.guard_changed.emit()

    def go(self, place: str, request: ScreenRequest | None = None) -> None:
        self._request = request
        self.route_wanted.emit(place)

    def take_request(self) -> ScreenRequest | None:
        request, self._request = self._request, None
        return request
