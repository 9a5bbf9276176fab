"""Showing text as text. Qt reads markup in labels and tooltips, and `&` in buttons, unless it is told not to."""

import html

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget


class Label(QLabel):
    """Plain text. The roles are display, title, large, heading, lead, strong, muted, small and chip."""

    def __init__(self, text: str = "", role: str = "", *, wrap: bool = False, centred: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setText(text)
        if wrap:
            self.setWordWrap(True)
            self.setMinimumWidth(1)  # Or one long word would widen the window.
        if centred:
            self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        if role == "chip":
            self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def say(self, text: str) -> None:
        """Take up no room while there is nothing to say."""
        self.setText(text)
        if self.parent() or not text:  # Showing a widget that has no parent yet would open a window.
            self.setVisible(bool(text))


class NameLabel(Label):
    """One line, cut short where it does not fit."""

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), shown)


def tooltip(text: str) -> str:
    """What to give Qt for a tooltip that reads as `text`."""
    return f"<qt>{html.escape(text)}</qt>" if text else ""


def literal(text: str) -> str:
    """What to give Qt for a button, check box or menu item that reads as `text`."""
    return text.replace("&", "&&")


def restyle(widget: QWidget, **properties: str) -> None:
    """Change a widget's `role` or `tone`."""
    changed = {name: str(value) for name, value in properties.items() if (widget.property(name) or "") != value}
    for name, value in changed.items():
        widget.setProperty(name, value)
    if changed:
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def announce(widget: QWidget, text: str) -> None:
    """Have a screen reader speak."""
    widget.setAccessibleDescription(text)
    if text and QAccessible.isActive():
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(widget, text))
