"""Settings: each is saved as it is changed. A tab is built when it is first shown."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from reguise.frontend import Settings, languages
from reguise_desktop.context import Context
from reguise_desktop.jobs import Job, in_turns
from reguise_desktop.settings.backups import Backups
from reguise_desktop.settings.devices import Devices
from reguise_desktop.settings.kiosk import KioskSettings
from reguise_desktop.settings.models import Models
from reguise_desktop.settings.passphrase import ask_for_operator_passphrase
from reguise_desktop.settings.rows import SettingRow, described, rows_card
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button, Segments
from reguise_desktop.widgets.dialogs import confirm
from reguise_desktop.widgets.layout import STRETCH, Item, LazyStack, Screen, add, at_most, column, scrolling
from reguise_desktop.widgets.notices import Banner
from reguise_desktop.widgets.text import Label, restyle

_SAVED_MILLISECONDS = 2500
_WIDEST = 1100
_OWN = ("purpose", "activity-days", "learn", "always-challenge", "on-event")


class SettingsScreen(Screen):
    def __init__(self, context: Context) -> None:
        super().__init__("Settings")
        self._context, self._station = context, context.station
        self._value_setters: list[Callable[[Settings], None]] = []
        self._tabs = {"Station": self._own, "Kiosk": self._kiosk, "Backups": self._backups}
        self._tabs |= {"Devices": self._devices, "Models": self._models}
        self.tabs, self._stack = Segments("Settings", {title: title for title in self._tabs}), LazyStack()
        self.banner, self._saved = Banner(), Label("Saved", "chip")
        self._passphrase = Button("Set…", self._ask_passphrase)
        self._load = Job(self, self._loaded, self.banner.fail)
        self.tabs.changed.connect(self._show_tab)
        add(self.header, self._saved, self.tabs)
        add(self.body, self.banner, (self._stack, 1))
        restyle(self._saved, tone=Tone.GOOD)
        self._saved.hide()
        self._fade = QTimer(self, singleShot=True, interval=_SAVED_MILLISECONDS)
        self._fade.timeout.connect(self._saved.hide)

    def preparations(self) -> list[Callable[[], object]]:
        return self._stack.building(self._own)

    def entered(self) -> None:
        request = self._context.take_request()
        if request and request.tab not in ("", self.tabs.value):
            self.tabs.choose(request.tab)
        else:
            self._show_tab()

    def _show_tab(self) -> None:
        self.tab = self.tabs.value
        building = self._stack.building(self._tabs[self.tab])
        in_turns(self, *building, lambda: self._stack.page(self._tabs[self.tab]), self._reload)

    def _reload(self, first: Callable[[], None] = lambda: None) -> None:
        def work(_: object) -> tuple[Settings, bool]:
            first()
            return self._station.settings(), self._station.has_operator_passphrase()

        self._load.start(work)

    def _own(self) -> QWidget:
        rows: list[Item] = []
        for key in _OWN:
            rows.append(setting := SettingRow(self._station, key))
            self._value_setters.append(setting.show_value)
            setting.saved.connect(self._show_saved)
        rows.insert(1, described("Operator passphrase", "Guards this window, and ends the kiosk.", self._passphrase))
        if not self._context.sample:
            sample = Button("Try with sample media", self._context.sample_wanted.emit)
            rows.append(described("Sample people", "A throwaway station that needs no devices.", sample))
        return _tab(rows_card(*rows, described("Back to the defaults", "", Button("Reset…", self._ask_reset))))

    def _backups(self) -> QWidget:
        (backups := Backups(self._context)).changed.connect(self._reload)
        self._value_setters.append(backups.show_settings)
        return _tab(backups)

    def _devices(self) -> QWidget:
        return _tab(Devices(self._station))

    def _models(self) -> QWidget:
        return _tab(Models())

    def _kiosk(self) -> QWidget:
        (settings := KioskSettings(self._context)).saved.connect(self._show_saved)
        self._value_setters.append(settings.show_values)
        listing = Job(settings, settings.rows["language"].offer, self.banner.fail)
        listing.start(lambda _: {code: language.name for code, language in languages(self._station.folder).items()})
        return _tab(settings)

    def _loaded(self, loaded: tuple[Settings, bool]) -> None:
        settings, guarded = loaded
        self.banner.hide()
        self._context.refresh()
        for show in self._value_setters:
            show(settings)
        self._passphrase.relabel("Change…" if guarded else "Set…")
        if guarded and not self._context.guarded:
            self._context.guard(unlocked=True)

    def _show_saved(self) -> None:
        self._context.refresh()
        self._saved.show()
        self._fade.start()

    def _ask_passphrase(self) -> None:
        def done() -> None:
            self._passphrase.relabel("Change…")
            self._show_saved()

        ask_for_operator_passphrase(self, self._context, done)

    def _ask_reset(self) -> None:
        detail = (
            "The kiosk's command goes, and so does any rule that it requires a PIN, or both face and voice. "
            f"Daily backups stop, and activity older than {Settings().activity_days} days is deleted. "
            "People, keys and the operator passphrase stay."
        )
        confirm(self, "Reset every setting?", detail, "Reset", lambda: self._reload(self._station.reset_config))


def _tab(*items: Item) -> QWidget:
    return scrolling(at_most(_WIDEST, column(*items, STRETCH)))
