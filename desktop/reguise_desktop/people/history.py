"""What one person did at the station, for as long as the activity is kept."""

from datetime import date, timedelta

from PySide6.QtWidgets import QWidget

from reguise.errors import ReguiseError
from reguise.frontend import Event, Person, Report, Station, report
from reguise_desktop.activity import events
from reguise_desktop.activity.chart import DayChart, amount
from reguise_desktop.jobs import Job
from reguise_desktop.widgets.layout import column, row
from reguise_desktop.widgets.notices import Figure
from reguise_desktop.widgets.table import Table
from reguise_desktop.widgets.text import Label
from reguise_desktop.wording import worded

_CHARTED = timedelta(days=29)
_COLUMNS = (events.TIME, events.ACTION, events.OUTCOME, events.DETAIL)


class History(QWidget):
    def __init__(self, station: Station) -> None:
        super().__init__()
        self._station, self._shown = station, ""
        self.figures = {name: Figure(name.capitalize(), "well") for name in ("visits", "hours", "refusals")}
        self.chart, self.table = DayChart(110), Table("History", _COLUMNS)
        self.chart.setMaximumHeight(170)
        self.table.setMinimumHeight(240)
        self._loading = Job(self, self._loaded, self._failed)
        figures = row(*((figure, 1) for figure in self.figures.values()))
        caption = Label("Visits in the last 30 days", "small")
        self.setLayout(column(Label("History", "heading"), figures, caption, self.chart, (self.table, 1), gap=8))

    def show_person(self, person: Person) -> None:
        if person.id != self._shown:
            self._shown = person.id
            self._show([], report([]), "")

        def work(_: object) -> tuple[str, list[Event], Report]:
            found = self._station.log(who=person, limit=None)
            return person.id, found, report(found)

        self._loading.start_in_turn(work)

    def _loaded(self, loaded: tuple[str, list[Event], Report]) -> None:
        if loaded[0] == self._shown:
            self._show(*loaded[1:], "Nothing yet.")

    def _failed(self, error: ReguiseError) -> None:
        self._show([], report([]), worded(error.cause))

    def _show(self, found: list[Event], use: Report, empty: str) -> None:
        for name, figure in self.figures.items():
            figure.show_value(amount(getattr(use.total, name)) if empty else " ")
        visits = {each.day: each.visits for each in use.days if each.day}
        self.chart.show_days("Visits", visits, date.today() - _CHARTED, date.today())
        self.table.empty = empty
        self.table.show_rows(found)
