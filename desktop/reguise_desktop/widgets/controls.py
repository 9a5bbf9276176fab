"""Buttons and fields, each with an accessible name and each usable from the keyboard."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QPoint, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QKeyEvent, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QComboBox,
    QFrame,
    QLineEdit,
    QListView,
    QMenu,
    QPushButton,
    QSizePolicy,
)

from reguise_desktop.theme import colour, theme
from reguise_desktop.widgets.icons import icon, smooth_painter
from reguise_desktop.widgets.layout import row
from reguise_desktop.widgets.text import literal, tooltip

TYPING_MILLISECONDS = 200
"""A pause this long in typing is the moment to look something up."""
_ICON_SIZE = 18
_ICON_TINTS = {"primary": "white", "danger": "white", "": "text", "key": "text"}


class Button(QPushButton):
    """The roles are primary, danger, quiet and link. With `bare`, the text is only its tooltip and accessible name."""

    def __init__(
        self,
        text: str,
        action: Callable[[], object] | None = None,
        role: str = "",
        icon: str = "",
        *,
        bare: bool = False,
    ) -> None:
        super().__init__()
        self._icon, self._bare, self._icon_shown = icon, bare, True
        self.setProperty("role", role)
        self.setProperty("bare", bare)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAutoDefault(False)
        self.relabel(text)
        if action:
            self.clicked.connect(lambda: action())
        if icon:
            self._tint()
            self.toggled.connect(self._tint)
            theme().changed.connect(self._tint)

    def relabel(self, text: str) -> None:
        self.setAccessibleName(text)
        if self._bare:
            self.setToolTip(tooltip(text))
        else:
            self.setText(literal(text))

    def show_icon(self, shown: bool) -> None:
        self._icon_shown = shown
        self._tint()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.hasFocus() and self.property("role") in ("primary", "danger"):
            with smooth_painter(self) as painter:
                painter.setPen(QPen(colour("white"), 1.2))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(2.6, 2.6, -2.6, -2.6), 5.5, 5.5)

    def _tint(self) -> None:
        role = self.property("role")
        gap = 0 if self._bare else 8 if role == "route" else 4
        self.setIconSize(QSize(_ICON_SIZE + gap, _ICON_SIZE))
        tint = "accent" if self.isChecked() else _ICON_TINTS.get(role, "muted")
        self.setIcon(icon(self._icon, tint, _ICON_SIZE, gap) if self._icon_shown else QIcon())


MenuItems = Mapping[str, "Callable[[], object] | MenuItems | None"]
"""Each item's text and action. A mapping is a submenu."""
DIVIDER = {"": None}


class MenuButton(Button):
    """Opens a menu, whose items are asked for each time. Without an `icon`, it shows only three dots."""

    def __init__(self, text: str, items: Callable[[], MenuItems], icon: str = "") -> None:
        super().__init__(text, self._open, "" if icon else "quiet", icon or "more", bare=not icon)
        self._items = items

    def _open(self) -> None:
        menu = QMenu(self)
        menu.aboutToHide.connect(menu.deleteLater)
        _fill(menu, self._items())
        menu.popup(self.mapToGlobal(QPoint(self.width() - menu.sizeHint().width() if self._bare else 0, self.height())))


def _fill(menu: QMenu, items: MenuItems) -> None:
    for text, action in items.items():
        if action is None:
            menu.addSeparator()
        elif callable(action):
            menu.addAction(literal(text)).triggered.connect(lambda _=False, action=action: action())
        else:
            _fill(menu.addMenu(literal(text)), action)


class Segments(QFrame):
    """A choice among a few, side by side. `choices` maps each value to its text."""

    changed = Signal(str)

    def __init__(self, name: str, choices: Mapping[str, str], *, icons: bool = False) -> None:
        """With `icons`, each value is the name of its icon."""
        super().__init__()
        self.setProperty("role", "segments")
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.buttons = {value: Button(text, None, "segment", value if icons else "") for value, text in choices.items()}
        self._group = QButtonGroup(self)
        for button in self.buttons.values():
            button.setCheckable(True)
            self._group.addButton(button)
        self.setLayout(row(*self.buttons.values(), gap=2, margin=2))
        self.choose(next(iter(choices)))
        self._group.buttonToggled.connect(self._toggled)

    @property
    def value(self) -> str:
        return next(value for value, button in self.buttons.items() if button.isChecked())

    def choose(self, value: str) -> None:
        self.buttons[value].setChecked(True)

    def _toggled(self, _button: object, on: bool) -> None:
        if on:
            self.changed.emit(self.value)


class Choice(QComboBox):
    """A drop-down list. `choices` maps each value to its text, and `currentData()` is the chosen value."""

    def __init__(self, name: str, choices: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setView(view := QListView())
        view.setProperty("role", "choices")
        view.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(10)
        self.offer(choices or {})

    def offer(self, choices: Mapping[str, str], chosen: str | None = None) -> None:
        self.clear()
        for value, text in choices.items():
            self.addItem(text, str(value))
        self.setCurrentIndex(max(0, self.findData(chosen)))

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling the page must not change a choice."""
        event.ignore()


class Entry(QLineEdit):
    def __init__(self, name: str, placeholder: str = "", *, secret: bool = False) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setPlaceholderText(placeholder)
        if secret:
            self.setEchoMode(QLineEdit.EchoMode.Password)

    def take(self) -> str:
        """The text, leaving none behind, not even for Undo."""
        text = self.text()
        self.setText("")
        return text


class Search(Entry):
    def __init__(self, name: str) -> None:
        super().__init__(name, name)
        self.addAction(icon("search", "#808898"), QLineEdit.ActionPosition.LeadingPosition).setText(name)
        self.setTextMargins(-6, 0, 0, 0)


class Switch(QCheckBox):
    """On or off. It shows no text of its own."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setFixedSize(46, 28)

    def hitButton(self, pos: QPoint) -> bool:
        return True

    def paintEvent(self, event: QPaintEvent) -> None:
        with smooth_painter(self) as painter:
            painter.setOpacity(1 if self.isEnabled() else 0.5)
            painter.setBrush(colour("fill" if self.isChecked() else "faint"))
            painter.drawRoundedRect(QRectF(3, 3, 40, 22), 11, 11)
            painter.setBrush(colour("white"))
            painter.drawEllipse(QRectF(24 if self.isChecked() else 6, 6, 16, 16))
            if self.hasFocus():
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.setPen(QPen(colour("accent"), 2))
                painter.drawRoundedRect(QRectF(1, 1, 44, 26), 13, 13)
