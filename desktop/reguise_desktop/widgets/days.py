"""Choosing a day, and a period of days. What is typed stays text: the station reads it, or says why it cannot."""

from datetime import date, timedelta

from PySide6.QtCore import QDate, Qt, Signal
from PySide6.QtGui import QTextCharFormat
from PySide6.QtWidgets import QCalendarWidget, QLineEdit, QMenu, QWidget, QWidgetAction

from reguise_desktop.widgets.controls import Choice, Entry
from reguise_desktop.widgets.icons import icon
from reguise_desktop.widgets.layout import holder, row
from reguise_desktop.widgets.text import Label

ANY_TIME, LAST_30_DAYS, _CHOSEN = "Any time", "Last 30 days", "Choose days"


class DayEntry(Entry):
    """A field with a calendar."""

    def __init__(self, name: str, placeholder: str = "") -> None:
        super().__init__(name, placeholder)
        self.calendar_action = self.addAction(icon("calendar", "#808898"), QLineEdit.ActionPosition.TrailingPosition)
        self.calendar_action.setText(f"{name}, from a calendar")
        self.calendar_action.triggered.connect(self._open_calendar)
        self.setTextMargins(0, 0, -8, 0)

    def _open_calendar(self) -> None:
        menu, calendar = QMenu(self), QCalendarWidget()
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        calendar.setVerticalHeaderFormat(QCalendarWidget.VerticalHeaderFormat.NoVerticalHeader)
        calendar.setSelectedDate(QDate.fromString(self.text(), Qt.DateFormat.ISODate))
        for weekend in (Qt.DayOfWeek.Saturday, Qt.DayOfWeek.Sunday):
            calendar.setWeekdayTextFormat(weekend, QTextCharFormat())
        (action := QWidgetAction(menu)).setDefaultWidget(calendar)
        menu.addAction(action)
        for chosen in (calendar.clicked, calendar.activated):
            chosen.connect(self._take)
            chosen.connect(menu.close)
        menu.popup(self.mapToGlobal(self.rect().bottomLeft()))
        calendar.setFocus()

    def _take(self, day: QDate) -> None:
        self.setText(day.toString(Qt.DateFormat.ISODate))
        self.editingFinished.emit()


class Period(QWidget):
    """One of the usual periods, or any two days. Put `days` where there is room: it shows only for the latter."""

    changed = Signal()

    def __init__(self, first_choice: str) -> None:
        super().__init__()
        self.choice = Choice("Period")
        self.choice.offer({title: title for title in (*_usual(date.today()), _CHOSEN)}, first_choice)
        self.choice.setMinimumContentsLength(11)
        self._ends = DayEntry("First day", "The beginning"), DayEntry("Last day", "Today")
        self.days = holder(row(Label("From", "muted"), self._ends[0], Label("to", "muted"), self._ends[1], None))
        self.days.hide()
        self.setLayout(row(self.choice))
        self._last_value = self.value
        self.choice.currentIndexChanged.connect(self._follow)
        for entry in self._ends:
            entry.setFixedWidth(170)
            entry.editingFinished.connect(self._follow)

    @property
    def value(self) -> tuple[date | str | None, date | str | None]:
        """The first day and the last. Both count."""
        start, end = (entry.text().strip() or None for entry in self._ends)
        return _usual(date.today()).get(self.choice.currentData(), (start, end))

    def _follow(self) -> None:
        self.days.setVisible(self.choice.currentData() == _CHOSEN)
        if self.value != self._last_value:
            self._last_value = self.value
            self.changed.emit()


def _usual(today: date) -> dict[str, tuple[date | None, date | None]]:
    end_of_last_month = today.replace(day=1) - timedelta(days=1)
    return {
        ANY_TIME: (None, None),
        "Today": (today, today),
        "Last 7 days": (today - timedelta(days=6), today),
        LAST_30_DAYS: (today - timedelta(days=29), today),
        "This month": (today.replace(day=1), today),
        "Last month": (end_of_last_month.replace(day=1), end_of_last_month),
    }
