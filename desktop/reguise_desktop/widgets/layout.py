"""Rows, columns, cards and screens."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar, cast

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from reguise_desktop.widgets.text import Label

Item = QWidget | QLayout | int | tuple[QWidget | QLayout, int] | None
"""A number is a gap in pixels, `STRETCH` takes up spare room, and a pair gives something a share of that room."""
STRETCH = None
NARROW = 740
"""The body of a screen is narrower than this only in an upright window."""
Page = TypeVar("Page", bound=QWidget)


def row(*items: Item, gap: int = 8, margin: int = 0) -> QBoxLayout:
    return fill(QHBoxLayout(), *items, gap=gap, margin=margin)


def column(*items: Item, gap: int = 12, margin: int = 0) -> QBoxLayout:
    return fill(QVBoxLayout(), *items, gap=gap, margin=margin)


def fill(layout: QBoxLayout, *items: Item, gap: int, margin: int = 0) -> QBoxLayout:
    layout.setSpacing(gap)
    layout.setContentsMargins(margin, margin, margin, margin)
    add(layout, *items)
    return layout


def add(layout: QBoxLayout, *items: Item) -> None:
    for item in items:
        part, share = item if isinstance(item, tuple) else (item, 0)
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, int):
            layout.addSpacing(part)
        elif isinstance(part, QLayout):
            layout.addLayout(part, share)
        else:
            layout.addWidget(part, share)


def clear(layout: QLayout) -> None:
    """Delete everything in a layout."""
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


def holder(layout: QLayout, width: int = 0) -> QWidget:
    """A layout as a widget, which can be hidden or given a fixed width."""
    widget = QWidget()
    widget.setLayout(layout)
    if width:
        widget.setFixedWidth(width)
    return widget


def middle(widget: QWidget) -> QBoxLayout:
    """As wide as it may be, with any room that is left shared between its sides."""
    return row(STRETCH, (widget, 1000), STRETCH, gap=0)


def centred(layout: QLayout, widest: int) -> QBoxLayout:
    """In the middle both ways, and no wider than `widest`."""
    inner = holder(column(STRETCH, layout, STRETCH, gap=0))
    inner.setMaximumWidth(widest)
    return middle(inner)


def scrolling(layout: QLayout) -> QScrollArea:
    """Scrolls up and down when the window is too short."""
    area, inner = QScrollArea(), holder(layout)
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(inner)
    inner.setAutoFillBackground(False)
    area.viewport().setAutoFillBackground(False)
    return area


def order_tabs(top: QWidget) -> None:
    """Have Tab follow the layouts. By itself it follows the order in which the widgets were made."""
    for first, second in itertools.pairwise(_stops(top)):
        QWidget.setTabOrder(first, second)


def _stops(part: QWidget | QLayout | None) -> Iterator[QWidget]:
    if isinstance(part, QLayout):
        for item in filter(None, map(part.itemAt, range(part.count()))):
            yield from _stops(item.widget() or item.layout())
    elif part and part.isVisible():
        if part.focusPolicy().value & Qt.FocusPolicy.TabFocus.value:
            yield part
        yield from _stops(part.widget() if isinstance(part, QScrollArea) else part.layout())


def field(caption: str, control: QWidget, note: str = "") -> QBoxLayout:
    """A control under its caption, which is its accessible name too."""
    control.setAccessibleName(caption)
    return column(Label(caption), control, *([Label(note, "small", wrap=True)] if note else []), gap=5)


class Card(QFrame):
    """A column on a surface of its own. The roles are card and well."""

    def __init__(self, *items: Item, gap: int = 12, margin: int = 16, role: str = "card") -> None:
        super().__init__()
        self.setProperty("role", role)
        self.body = fill(QVBoxLayout(self), *items, gap=gap, margin=margin)


def rule() -> QFrame:
    return Card(margin=0, role="rule")


class Facts(QWidget):
    """Captions, each beside its value."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[tuple[Label, Label]] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(16)
        self._grid.setVerticalSpacing(7)
        self._grid.setColumnStretch(1, 1)

    def show_facts(self, facts: Sequence[tuple[str, str]]) -> None:
        for number in range(len(self._lines), len(facts)):
            self._lines.append((caption := Label(role="muted"), value := Label(wrap=True)))
            self._grid.addWidget(caption, number, 0, Qt.AlignmentFlag.AlignTop)
            self._grid.addWidget(value, number, 1)
        for number, line in enumerate(self._lines):
            for label, text in zip(line, facts[number] if number < len(facts) else ("", ""), strict=True):
                label.say(text)


class Columns(QWidget):
    """Side by side when there are `least` pixels for that, and otherwise one under the other.

    `stacked` gives each part's share of the height, for when they must fill a place that does not scroll.
    """

    def __init__(self, *items: Item, least: int, gap: int = 12, stacked: Sequence[int] = ()) -> None:
        super().__init__()
        self._least, self._stacked = least, stacked
        self._box = fill(QBoxLayout(QBoxLayout.Direction.TopToBottom, self), *items, gap=gap)
        self._shares = list(map(self._box.stretch, range(self._box.count())))
        self._arrange(beside=False)

    def minimumSizeHint(self) -> QSize:
        """Side by side, its parts would keep it from ever becoming narrow enough to stack them."""
        return QSize(1, 1 if self._stacked else super().minimumSizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange(beside=self.width() >= self._least)

    def _arrange(self, *, beside: bool) -> None:
        self._box.setDirection(QBoxLayout.Direction.LeftToRight if beside else QBoxLayout.Direction.TopToBottom)
        for number, share in enumerate(self._shares if beside else self._stacked or [0] * len(self._shares)):
            self._box.setStretch(number, share)


class LazyStack(QStackedWidget):
    """Pages that are built when they are first shown, so that opening a screen pays for one alone."""

    def __init__(self) -> None:
        super().__init__()
        self._built: dict[object, QWidget] = {}

    def built(self, build: Callable[[], Page]) -> Page:
        if self.indexOf(page := self._constructed(build)) < 0:
            self.addWidget(page)
        return page

    def building(self, build: Callable[[], QWidget]) -> list[Callable[[], object]]:
        """The work of `built` in its two halves, for `in_turns`. Adding a page to the stack is what styles it."""
        return [lambda: self._constructed(build), lambda: self.built(build)]

    def _constructed(self, build: Callable[[], Page]) -> Page:
        if build not in self._built:
            self._built[build] = build()
        return cast(Page, self._built[build])

    def page(self, build: Callable[[], Page]) -> Page:
        """Bring to the front the page that `build` makes."""
        self.setCurrentWidget(page := self.built(build))
        return page


def at_most(width: int, layout: QLayout) -> QBoxLayout:
    """At the left, and no wider than `width`, so that lines stay short enough to read."""
    inner = holder(layout)
    inner.setMaximumWidth(width)
    return row((inner, 1000), STRETCH, gap=0)


class Screen(QWidget):
    """One screen of the window. Put controls at the right of the title in `header`, and the rest in `body`.

    In the smallest window, `body` has about 780 by 440 pixels, or 650 by 750 on an upright screen.
    """

    def __init__(self, title: str, subtitle: str = "") -> None:
        super().__init__()
        self.setAccessibleName(title)
        self.tab = ""
        """The one that is in front, if it has tabs."""
        self.ready = False
        """Whether the window has finished building it."""
        self.title, self.subtitle = Label(title, "title"), Label(role="muted", wrap=True)
        self.subtitle.say(subtitle)
        self.header = row((column(self.title, self.subtitle, gap=2), 1))
        self.body = column()
        self.setLayout(page := column(self.header, (self.body, 1), gap=12))
        page.setContentsMargins(22, 14, 22, 16)

    def preparations(self) -> list[Callable[[], object]]:
        """What is left to build before it is first shown. Each takes a turn, to keep the window's pauses short."""
        return []

    def entered(self) -> None:
        """Called each time the screen comes to the front."""

    def left(self) -> None:
        """Called when another screen comes to the front, or the window closes. Release devices here."""
