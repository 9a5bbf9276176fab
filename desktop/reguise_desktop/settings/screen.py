"""Settings: the station itself, devices, the models and the kiosk. A tab is built when it is first shown."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from reguise.frontend import SETTINGS, Settings, check_passphrase, new_recovery_passphrase
from reguise_desktop.context import Context
from reguise_desktop.jobs import Job, in_turns
from reguise_desktop.settings.backups import Backups
from reguise_desktop.settings.devices import Devices
from reguise_desktop.settings.kiosk import KioskSettings
from reguise_desktop.settings.models import Models
from reguise_desktop.settings.rows import SettingRow, described, rows_card
from reguise_desktop.start.recovery import RecoveryNote
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button, Segments
from reguise_desktop.widgets.dialogs import FormQuestion, confirm
from reguise_desktop.widgets.layout import STRETCH, Item, LazyStack, Screen, add, at_most, column, scrolling
from reguise_desktop.widgets.notices import Banner
from reguise_desktop.widgets.secrets import Secret, SecretForm
from reguise_desktop.widgets.text import Label, restyle

_SAVED_MILLISECONDS = 2500
_WIDEST = 1100


class SettingsScreen(Screen):
    def __init__(self, context: Context) -> None:
        super().__init__("Settings", "Changes are saved as you make them.")
        self._context, self._station = context, context.station
        self._value_setters: list[Callable[[Settings], None]] = []
        self._tabs = {"Station": self._own, "Devices": self._devices, "Models": self._models, "Kiosk": self._kiosk}
        self.tabs, self._stack = Segments("Settings", {title: title for title in self._tabs}), LazyStack()
        self.banner, self._saved = Banner(), Label("Saved", "chip")
        self._passphrase = Button("Set…", self._ask_passphrase)
        self._load = Job(self, self._loaded, self.banner.fail)
        self._starting = Job(self, context.kiosk_wanted.emit, self.banner.fail)
        self._replacing = Job(self, self._show_recovery, self.banner.fail)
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
        keys = [key for key in SETTINGS if key not in ("camera", "microphone") and not key.startswith("kiosk-")]
        settings = [SettingRow(self._station, key) for key in keys]
        for each in settings:
            self._value_setters.append(each.show_value)
            each.saved.connect(self._show_saved)
        (backups := Backups(self._station)).restored.connect(self._reload)
        guards = _small("Guards the screens that manage the station, and the way out of the kiosk.")
        rows: list[Item] = [described("Operator passphrase", guards, self._passphrase), backups, *settings]
        if self._station.vault.name == "tpm":
            about = _small("Opens the station when the TPM will not. Replace it if it was lost or seen.")
            rows.append(described("Recovery passphrase", about, Button("Replace…", self._ask_to_replace_recovery)))
        if not self._context.sample:
            sample = Button("Try with sample media", self._context.sample_wanted.emit)
            rows.append(described("Sample people", _small("A throwaway station that needs no devices."), sample))
        reset = described(
            "Defaults", _small("Put every setting back to its default."), Button("Reset…", self._ask_reset)
        )
        return _tab(rows_card(*rows, reset))

    def _devices(self) -> QWidget:
        return _tab(Devices(self._station))

    def _models(self) -> QWidget:
        return _tab(Models())

    def _kiosk(self) -> QWidget:
        (settings := KioskSettings(self._context)).saved.connect(self._show_saved)
        self._value_setters.append(settings.show_values)
        if self._context.sample:
            return _tab(settings)
        about = _small("A full-screen login. The operator passphrase is the way back.")
        start = Button("Start the kiosk", self._start_kiosk, "primary", "kiosk")
        return _tab(rows_card(described("Kiosk", about, start)), settings)

    def _loaded(self, loaded: tuple[Settings, bool]) -> None:
        settings, guarded = loaded
        self.banner.hide()
        for show in self._value_setters:
            show(settings)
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

        FormQuestion(
            self,
            "Choose an operator passphrase",
            "It is the only way out of the kiosk." if then_kiosk else "It takes effect at once, at the kiosk too.",
            "Set passphrase",
            SecretForm(
                Secret("Operator passphrase", check_passphrase),
                lambda typed, _: self._station.set_operator_passphrase(typed),
            ),
            done,
        ).open()

    def _start_kiosk(self) -> None:
        if self._context.guarded:
            self._starting.start(lambda _: self._station.kiosk())
        else:
            self._ask_passphrase(then_kiosk=True)

    def _ask_to_replace_recovery(self) -> None:
        def replace() -> None:
            self._replacing.start(lambda _: new_recovery_passphrase(self._station))

        detail = "The one that you have will no longer open this station."
        confirm(self, "Replace the recovery passphrase?", detail, "Replace", replace)

    def _show_recovery(self, passphrase: str) -> None:
        if self._context.operator:  # Not if the window was locked meanwhile.
            RecoveryNote(self, passphrase).open()

    def _ask_reset(self) -> None:
        detail = (
            "The kiosk's command goes, and so does any rule that it requires a PIN, or both face and voice. "
            "People, keys and the operator passphrase stay."
        )
        confirm(self, "Reset every setting?", detail, "Reset", lambda: self._reload(self._station.reset_config))


def _small(text: str) -> Label:
    return Label(text, "small", wrap=True)


def _tab(*items: Item) -> QWidget:
    return scrolling(at_most(_WIDEST, column(*items, STRETCH)))
