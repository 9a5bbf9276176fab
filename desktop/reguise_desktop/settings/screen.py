"""Settings: devices, the kiosk, the models, and the station itself."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLayout, QStackedWidget, QWidget

from reguise import SETTINGS, Settings, check_passphrase
from reguise_desktop.context import Context
from reguise_desktop.jobs import Job
from reguise_desktop.settings.backups import Backups
from reguise_desktop.settings.devices import Devices
from reguise_desktop.settings.models import Models
from reguise_desktop.settings.rows import SettingRow, described
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button, Segments
from reguise_desktop.widgets.dialogs import confirm
from reguise_desktop.widgets.layout import STRETCH, Card, Item, Screen, add, column, rule, scrolling
from reguise_desktop.widgets.notices import Banner
from reguise_desktop.widgets.secrets import Secret, SecretQuestion
from reguise_desktop.widgets.text import Label, restyle

_SAVED_MILLISECONDS = 2500


class SettingsScreen(Screen):
    def __init__(self, context: Context) -> None:
        super().__init__("Settings", "Changes are saved as you make them.")
        self._context, station = context, context.station
        self.rows = {key: SettingRow(station, key) for key in SETTINGS if key not in ("camera", "microphone")}
        self.devices, self.models, self.backups = Devices(station), Models(), Backups(station)
        self.banner, self._saved = Banner(), Label("Saved", "chip")
        self._passphrase = Button("", self._ask_passphrase)
        self._load = Job(self, self._loaded, self.banner.fail)
        self._kiosk = Job(self, context.kiosk_wanted.emit, self.banner.fail)
        kiosk = [row for key, row in self.rows.items() if key.startswith("kiosk-")]
        pages: dict[str, list[Item]] = {
            "Station": [_card(*self._station_rows([row for row in self.rows.values() if row not in kiosk]))],
            "Devices": [self.devices],
            "Models": [self.models],
            "Kiosk": [_card(*self._kiosk_start(), *kiosk)],
        }
        self.tabs, stack = Segments("Settings", {title: title for title in pages}), QStackedWidget()
        for items in pages.values():
            stack.addWidget(scrolling(column(*items, STRETCH)))
        self.tabs.changed.connect(lambda title: stack.setCurrentIndex(list(pages).index(title)))
        add(self.header, self._saved, self.tabs)
        add(self.body, self.banner, (stack, 1))
        restyle(self._saved, tone=Tone.GOOD)
        self._saved.hide()
        self._fade = QTimer(self, singleShot=True, interval=_SAVED_MILLISECONDS)
        self._fade.timeout.connect(self._saved.hide)
        for each in self.rows.values():
            each.saved.connect(self._show_saved)
        self.backups.restored.connect(self.entered)

    def entered(self) -> None:
        station = self._context.station
        self._load.start(lambda _: (station.settings(), station.has_operator_passphrase()))

    def _station_rows(self, settings: list[SettingRow]) -> list[QWidget | QLayout]:
        guards = _small("Guards the screens that manage the station, and the way out of the kiosk.")
        rows: list[QWidget | QLayout] = [described("Operator passphrase", guards, self._passphrase), self.backups]
        rows += settings
        if not self._context.sample:
            about = _small("A throwaway station that needs no camera or microphone.")
            rows.append(
                described("Sample people", about, Button("Try with sample media", self._context.sample_wanted.emit))
            )
        reset = Button("Reset…", self._ask_reset)
        return [*rows, described("Defaults", _small("Put every setting back as it was at the first start."), reset)]

    def _kiosk_start(self) -> list[QLayout]:
        if self._context.sample:
            return []
        about = _small("A full-screen login. “reguise kiosk” starts it without this window.")
        return [described("Kiosk", about, Button("Start the kiosk", self._start_kiosk, "primary", "kiosk"))]

    def _loaded(self, loaded: tuple[Settings, bool]) -> None:
        settings, guarded = loaded
        self.banner.hide()
        for each in self.rows.values():
            each.show_value(settings)
        self._passphrase.relabel("Change…" if guarded else "Set…")
        if guarded and not self._context.guarded:
            self._context.guard(unlocked=True)

    def _show_saved(self) -> None:
        self._saved.show()
        self._fade.start()

    def _ask_passphrase(self, *, then_kiosk: bool = False) -> None:
        def done(_: None) -> None:
            self._context.guard(unlocked=self._context.operator)
            self._passphrase.relabel("Change…")
            self._show_saved()
            if then_kiosk:
                self._start_kiosk()

        SecretQuestion(
            self,
            "Choose an operator passphrase",
            "It is the only way out of the kiosk." if then_kiosk else "It takes effect at once, at the kiosk too.",
            "Set passphrase",
            Secret("Operator passphrase", check_passphrase),
            lambda typed, _: self._context.station.set_operator_passphrase(typed),
            done,
        ).open()

    def _start_kiosk(self) -> None:
        if self._context.guarded:
            self._kiosk.start(lambda _: self._context.station.kiosk())
        else:
            self._ask_passphrase(then_kiosk=True)

    def _ask_reset(self) -> None:
        station = self._context.station

        def reset(_: object) -> tuple[Settings, bool]:
            station.reset_config()
            return station.settings(), station.has_operator_passphrase()

        detail = "The kiosk's rules and its command go too. People, keys and the operator passphrase stay."
        confirm(self, "Reset every setting?", detail, "Reset", lambda: self._load.start(reset))


def _small(text: str) -> Label:
    return Label(text, "small", wrap=True)


def _card(first: Item, *others: Item) -> Card:
    return Card(first, *(part for item in others for part in (rule(), item)), gap=11)
