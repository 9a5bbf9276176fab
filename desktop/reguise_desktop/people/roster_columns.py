"""Matching a roster's headings to fields, and choosing its encoding."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QGridLayout

from reguise.frontend import ENCODINGS, FIELDS, Layout, RosterHints
from reguise_desktop.widgets.controls import Choice
from reguise_desktop.widgets.layout import Card, field, holder

_ACROSS = 6
_NONE = "None"


class RosterColumns(Card):
    def __init__(self, changed: Callable[[RosterHints], object]) -> None:
        super().__init__(grid := QGridLayout(), margin=12, role="well")
        self._changed, self._hints = changed, RosterHints()
        self._choices = {name: Choice(title) for name, title in FIELDS.items()}
        self._encoding = Choice("Encoding")
        self._encoding_field = holder(field("Encoding", self._encoding))
        fields = [*(holder(field(FIELDS[name], choice)) for name, choice in self._choices.items())]
        for place, part in enumerate([*fields, self._encoding_field]):
            grid.addWidget(part, *divmod(place, _ACROSS))
        for choice in (*self._choices.values(), self._encoding):
            choice.setMinimumContentsLength(4)
        for name, choice in self._choices.items():
            choice.currentIndexChanged.connect(lambda _, name=name: self._choose_column(name))
        self._encoding.currentIndexChanged.connect(self._choose_encoding)

    def show_layout(self, layout: Layout, hints: RosterHints) -> None:
        self._hints, headings = hints, {"": _NONE} | {heading: heading for heading in layout.headings}
        offers = {choice: (headings, layout.columns.get(name)) for name, choice in self._choices.items()}
        for choice, (choices, chosen) in (offers | {self._encoding: (ENCODINGS, layout.encoding)}).items():
            choice.blockSignals(True)
            choice.offer(choices, chosen)
            choice.view().setMinimumWidth(choice.view().sizeHintForColumn(0) + 24)
            choice.blockSignals(False)
        self._encoding_field.setVisible(layout.encoding is not None)

    def _choose_column(self, name: str) -> None:
        """A heading is taken from any other field that was given it."""
        heading = self._choices[name].currentData()
        others = {other: given for other, given in self._hints.columns.items() if not given or given != heading}
        self._changed(replace(self._hints, columns=others | {name: heading}))

    def _choose_encoding(self) -> None:
        """Headings with accents are spelt differently in another encoding, so choices of those are dropped."""
        columns = {name: heading for name, heading in self._hints.columns.items() if heading.isascii()}
        self._changed(replace(self._hints, columns=columns, encoding=self._encoding.currentData()))
