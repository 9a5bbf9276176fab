"""The kiosk's settings, beside a preview of its first screen."""

from pathlib import Path

from PySide6.QtCore import QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QPaintEvent, QPen, QPixmap, QShowEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from reguise import Settings
from reguise_desktop.context import Context
from reguise_desktop.jobs import Job
from reguise_desktop.kiosk.pages import Dress, Pages, read_dress
from reguise_desktop.kiosk.zoom import SMALLEST_SCREEN
from reguise_desktop.settings.rows import SettingRow, rows_card
from reguise_desktop.theme import Tone, colour, theme
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.dialogs import choose_file
from reguise_desktop.widgets.icons import smooth_painter
from reguise_desktop.widgets.layout import STRETCH, Card, Item, column, row
from reguise_desktop.widgets.text import Label, restyle

_GROUPS = {
    "How it looks": ("name", "logo", "help", "notice", "tiles", "keyboard"),
    "Who gets in": ("walk-up", "require-pin", "require-both"),
    "A visit": ("command", "session-seconds", "extensions"),
}
_PREVIEW = QSize(512, 300)


class Preview(QWidget):
    """A picture of the kiosk's own pages. It is drawn only once it is in sight, since that takes a moment."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Preview of the kiosk")
        self.setFixedSize(_PREVIEW)
        self.picture = QPixmap()
        self._dress: Dress | None = None
        self._pages: Pages | None = None
        self._soon = QTimer(self, singleShot=True, interval=1)
        self._soon.timeout.connect(self._draw)
        theme().changed.connect(self._soon.start)

    def show_dress(self, dress: Dress) -> None:
        self._dress = dress
        self._soon.start()

    def showEvent(self, event: QShowEvent) -> None:
        self._soon.start()

    def paintEvent(self, event: QPaintEvent) -> None:
        with smooth_painter(self) as painter:
            painter.drawPixmap(self.rect(), self.picture)
            painter.setPen(QPen(colour("edge"), 1))
            painter.drawRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5))

    def _draw(self) -> None:
        if self._dress is None or not self.isVisible():
            return
        if self._pages is None:
            self._pages = Pages()
            self._pages.setFixedSize(SMALLEST_SCREEN)
            self.destroyed.connect(self._pages.deleteLater)
            self._soon.start()
            return
        self._pages.dress(self._dress)
        self._pages.show_corners(home=True, usable=True)
        self._pages.greet(self.update, self.update, lambda _: None)
        size, smooth = self.size() * self.devicePixelRatioF(), Qt.TransformationMode.SmoothTransformation
        self.picture = self._pages.grab().scaled(size, Qt.AspectRatioMode.IgnoreAspectRatio, smooth)
        self.update()


class KioskSettings(QWidget):
    saved = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._station = context.station
        self.rows = {key: SettingRow(self._station, f"kiosk-{key}") for keys in _GROUPS.values() for key in keys}
        self._remarks = {key: Label(role="small", wrap=True) for key in ("logo", "walk-up", "command")}
        self.preview, self._reading = Preview(), Job(self, self._show_dress)
        choose = Button("Choose a logo…", lambda: choose_file(self, "Choose a logo", self._use_logo), icon="folder")
        self._below: dict[str, list[Item]] = {key: [remark] for key, remark in self._remarks.items()}
        self._below["logo"].insert(0, row(STRETCH, choose))
        looks, *others = (self._card(title, keys) for title, keys in _GROUPS.items())
        looks.body.insertLayout(1, row(STRETCH, self.preview, STRETCH))
        self.setLayout(column(looks, *others))
        for each in self.rows.values():
            each.saved.connect(self.saved)
        self.saved.connect(self._read)

    def show_values(self, settings: Settings) -> None:
        for each in self.rows.values():
            each.show_value(settings)
        self._read()

    def _card(self, title: str, keys: tuple[str, ...]) -> Card:
        rows = (column(self.rows[key], *self._below.get(key, ()), gap=4) for key in keys)
        return rows_card(Label(title, "heading"), *rows)

    def _read(self) -> None:
        self._reading.start(lambda _: read_dress(self._station))

    def _use_logo(self, path: Path) -> None:
        entry = self.rows["logo"].control
        assert isinstance(entry, QLineEdit)
        entry.setText(str(path))
        entry.editingFinished.emit()

    def _show_dress(self, dress: Dress) -> None:
        settings = dress.settings
        self.preview.show_dress(dress)
        unreadable = "That file cannot be shown. Use a PNG, a JPEG or an SVG." if dress.logo.isNull() else ""
        self._remark("logo", str(settings.logo_obstacle() or unreadable) if settings.kiosk_logo else "")
        idle = settings.kiosk_walk_up and not settings.walks_up
        self._remark("walk-up", "It is not used while a PIN or a voice is required of everyone." if idle else "")
        if obstacle := settings.command_obstacle():
            self._remark("command", f"{obstacle} Nobody can be let in until it is.")
        else:
            desk = "With no command, the kiosk is a check-in desk: it logs who came, and stays locked."
            self._remark("command", "" if settings.kiosk_command else desk, Tone.ACCENT)

    def _remark(self, key: str, text: str, tone: Tone = Tone.WARNING) -> None:
        self._remarks[key].say(text)
        restyle(self._remarks[key], tone=tone)
