"""One page of the first start."""

from PySide6.QtWidgets import QWidget

from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.layout import STRETCH, Item, add, column, holder, row, scrolling
from reguise_desktop.widgets.notices import Bar
from reguise_desktop.widgets.text import Label

STEPS = ("Keys", "Operator", "Models", "Devices")


class Step(QWidget):
    def __init__(self, number: int, title: str, detail: str, back: str = "") -> None:
        super().__init__()
        self.setAccessibleName(f"Step {number} of {len(STEPS)}: {title}")
        self.back, self.forward = Button(back, None, "quiet"), Button("Continue", None, "primary")
        self._body = column()
        marks = row(*((column(*_mark(name, each, number), gap=5), 1) for each, name in enumerate(STEPS, 1)), gap=6)
        words = column(Label(title, "title", wrap=True), Label(detail, "muted", wrap=True), gap=4)
        buttons = row(self.back, STRETCH, self.forward)
        page = holder(column(marks, words, (scrolling(column(self._body, STRETCH)), 1), buttons, gap=18, margin=20))
        page.setMaximumSize(760, 600)
        self.setLayout(row(STRETCH, (page, 1000), STRETCH, gap=0))
        self.back.setVisible(bool(back))
        self.setFocusProxy(self.forward)

    def put(self, *items: Item) -> None:
        add(self._body, *items)


def _mark(name: str, number: int, current: int) -> tuple[Bar, Label]:
    bar, label = Bar(f"Step {number}: {name}"), Label(name, "small")
    bar.advance(number <= current)
    label.setProperty("tone", "accent" if number == current else "")
    return bar, label
