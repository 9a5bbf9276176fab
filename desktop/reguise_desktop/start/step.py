"""One page of the first start, and a choice that such a page offers."""

from collections.abc import Sequence

from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QButtonGroup, QRadioButton, QWidget

from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.layout import STRETCH, Card, Item, add, column, holder, middle, row, scrolling
from reguise_desktop.widgets.notices import Banner, Bar, StepMarks
from reguise_desktop.widgets.text import Label

_INDENT = 29


class Step(QWidget):
    def __init__(self, names: Sequence[str], name: str, title: str, detail: str) -> None:
        """`name` is this step's, among the `names` of all."""
        super().__init__()
        current = names.index(name) + 1
        self.setAccessibleName(f"Step {current} of {len(names)}: {title}")
        self.back, self.skip = Button("Back", icon="left"), Button("Not now", None, "quiet")
        self.forward, self.banner, self._bar = Button("Continue", None, "primary"), Banner(), Bar("Working")
        self._body = column(gap=8)
        (marks := StepMarks(names)).mark(name)
        words = column(Label(title, "title", wrap=True), Label(detail, "muted", wrap=True), gap=4)
        buttons = row(self.back, STRETCH, self.skip, self.forward)
        body = scrolling(column(self._body, STRETCH))
        page = holder(column(marks, words, self.banner, (body, 1), self._bar, buttons, gap=12, margin=18))
        page.setMaximumSize(760, 620)
        self.setLayout(middle(page))
        self.skip.hide()
        self._bar.hide()
        self.setFocusProxy(self.forward)

    def put(self, *items: Item) -> None:
        add(self._body, *items)

    def show_busy(self, busy: bool) -> None:
        self._bar.show_busy(busy)
        self.setDisabled(busy)


class Option(Card):
    """A radio button with its explanation, on a card that can be clicked anywhere."""

    def __init__(self, group: QButtonGroup, title: str, about: str, *below: Item) -> None:
        self.button, self.chip, self.about = QRadioButton(title), Label(role="chip"), Label(about, "muted", wrap=True)
        indented = row(_INDENT, column(self.about, *below, gap=8), gap=0)
        super().__init__(row(self.button, STRETCH, self.chip), indented, STRETCH, gap=3, margin=12)
        self.chip.hide()
        group.addButton(self.button)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.button.click()
