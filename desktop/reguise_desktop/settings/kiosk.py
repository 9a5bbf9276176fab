"""The kiosk's settings, beside a preview of its first screen."""

import functools

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPaintEvent, QPen, QPixmap, QShowEvent
from PySide6.QtWidgets import QColorDialog, QWidget

from reguise.frontend import Settings
from reguise_desktop.context import Context
from reguise_desktop.jobs import Job, in_turns
from reguise_desktop.kiosk.look import SMALLEST_SCREEN
from reguise_desktop.kiosk.pages import Appearance, Pages, read_appearance
from reguise_desktop.settings.rows import SettingRow, rows_card
from reguise_desktop.theme import Tone, colour, theme
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.dialogs import choose_file
from reguise_desktop.widgets.icons import smooth_painter
from reguise_desktop.widgets.layout import STRETCH, Card, column, row
from reguise_desktop.widgets.text import Label, restyle

_GROUPS = {
    "How it looks": ("name", "logo", "colour", "welcome", "help", "notice", "language", "sound", "tiles", "keyboard"),
    "Who gets in": ("walk-up", "require-pin", "require-both"),
    "At a computer": ("session-seconds", "extensions"),
    "At a desk": ("stay-hours",),
}
_PREVIEW = QSize(512, 300)


class KioskPreview(QWidget):
    """A picture of the kiosk's own pages. They are built only once it is in sight, since that takes a moment."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Preview of the kiosk")
        self.setFixedSize(_PREVIEW)
        self.picture = QPixmap()
        self._appearance: Appearance | None = None
        theme().changed.connect(self._redraw)

    def show_appearance(self, appearance: Appearance) -> None:
        self._appearance = appearance
        self._redraw()

    def showEvent(self, event: QShowEvent) -> None:
        self._redraw()

    def paintEvent(self, event: QPaintEvent) -> None:
        with smooth_painter(self) as painter:
            painter.drawPixmap(self.rect(), self.picture)
            painter.setPen(QPen(colour("edge"), 1))
            painter.drawRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5))

    @functools.cached_property
    def _pages(self) -> Pages:
        (pages := Pages()).setFixedSize(SMALLEST_SCREEN)
        return pages

    def _redraw(self) -> None:
        if self._appearance and self.isVisible():
            in_turns(self, lambda: self._pages, lambda: self._pages.zoom_to_fit(), self._adopt, self._fill, self._draw)

    def _adopt(self) -> None:
        """As a window of their own, which is never shown, the pages cannot take the focus from Settings."""
        if not self._pages.parent():
            self._pages.setParent(self, Qt.WindowType.Window)

    def _fill(self) -> None:
        assert self._appearance
        self._pages.show_preview(self._appearance)
        self._pages.ensurePolished()

    def _draw(self) -> None:
        size, smooth = self.size() * self.devicePixelRatioF(), Qt.TransformationMode.SmoothTransformation
        self.picture = self._pages.grab().scaled(size, Qt.AspectRatioMode.IgnoreAspectRatio, smooth)
        self.update()


class KioskSettings(QWidget):
    saved = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._station = context.station
        beside = {
            "logo": [Button("Choose a logo…", self._choose_logo, icon="folder", bare=True)],
            "colour": [Button("Choose a colour…", self._choose_colour, icon="edit", bare=True)],
        }
        keys = [key for group in _GROUPS.values() for key in group]
        self.rows = {key: SettingRow(self._station, f"kiosk-{key}", *beside.get(key, ())) for key in keys}
        self._remarks = {key: Label(role="small", wrap=True) for key in ("logo", "walk-up")}
        self.preview, self._reading = KioskPreview(), Job(self, self._show_appearance)
        for remark in self._remarks.values():
            restyle(remark, tone=Tone.WARNING)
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
        remarks = {key: [remark] for key, remark in self._remarks.items()}
        rows = (column(self.rows[key], *remarks.get(key, ()), gap=4) for key in keys)
        return rows_card(Label(title, "heading"), *rows)

    def _read(self) -> None:
        self._reading.start(lambda _: read_appearance(self._station))

    def _choose_logo(self) -> None:
        choose_file(self, "Choose a logo", lambda path: self.rows["logo"].enter(str(path)))

    def _choose_colour(self) -> None:
        dialog = QColorDialog(QColor(self.rows["colour"].stored), self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.colorSelected.connect(lambda chosen: self.rows["colour"].enter(chosen.name()))
        dialog.open()

    def _show_appearance(self, appearance: Appearance) -> None:
        settings = appearance.settings
        self.preview.show_appearance(appearance)
        unreadable = "That file cannot be shown. Use a PNG, a JPEG or an SVG." if appearance.logo.isNull() else ""
        self._remarks["logo"].say(str(settings.logo_obstacle() or unreadable) if settings.kiosk_logo else "")
        idle = settings.kiosk_walk_up and not settings.walks_up
        self._remarks["walk-up"].say("It is not used while a PIN or a voice is required of everyone." if idle else "")
