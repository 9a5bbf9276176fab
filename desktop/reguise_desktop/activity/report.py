"""Report: how much the station was used, by day and by person, and who was turned away and why."""

import functools
from datetime import date

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QBoxLayout

from reguise.errors import ReguiseError
from reguise.frontend import Report, Use, counted, day_of
from reguise_desktop.activity.chart import DayChart, amount
from reguise_desktop.context import Context, ScreenRequest
from reguise_desktop.jobs import Job, Task
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button, Segments
from reguise_desktop.widgets.days import LAST_30_DAYS, Period
from reguise_desktop.widgets.dialogs import choose_export
from reguise_desktop.widgets.layout import (
    NARROW,
    STRETCH,
    Card,
    Columns,
    Screen,
    add,
    clear,
    column,
    holder,
    row,
    scrolling,
)
from reguise_desktop.widgets.notices import Banner, Bar, Figure
from reguise_desktop.widgets.paper import Paper
from reguise_desktop.widgets.table import Column, Table
from reguise_desktop.widgets.text import Label, NameLabel

_MOST_CAUSES, _MOST_PEOPLE = 6, 6
_MEASURES = {"visits": "Visits", "hours": "Hours", "refusals": "Refusals"}
_BY_PERSON = (
    Column("Name", lambda use: use.label),
    Column("Visits", lambda use: f"{use.visits:,}", "00,000", numeric=True),
    Column("Hours", lambda use: f"{use.hours:,.1f}", "0,000.0", numeric=True),
    Column("Refusals", lambda use: f"{use.refusals:,}", "Refusals", numeric=True),
)


class ReportScreen(Screen):
    def __init__(self, context: Context) -> None:
        super().__init__("Report")
        self._context = context
        self.report: Report | None = None
        self._days = date.today(), date.today()
        self.period, self.banner = Period(LAST_30_DAYS), Banner()
        self.figures = {name: Figure(title) for name, title in {"people": "People", **_MEASURES}.items()}
        self.measure, self.chart = Segments("By day", _MEASURES), DayChart(170)
        self.table = Table("By person", _BY_PERSON, "Nobody came.")
        self.table.setMinimumHeight(260)
        self._causes, self._again = column(gap=9), column(gap=4)
        self.loading = Job(self, self._loaded, self._failed)
        self._saving = Job(
            self, lambda path: self.banner.show_message(Tone.GOOD, "Exported", str(path)), self.banner.fail
        )
        self._finding = Job(self, lambda person: context.go("people", ScreenRequest(person)), self.banner.fail)
        self._export = Button("Export CSV…", self._choose_file, "", "export")
        self._print = Button("Print…", self._show_paper, "", "print")
        self._page = scrolling(self._cards())
        add(self.header, self.period, self._export, self._print)
        add(self.body, self.period.days, self.banner, (holder(row(self._page)), 1))
        self._page.hide()
        self.period.changed.connect(self.entered)
        self.measure.changed.connect(self._draw)
        self.table.activated.connect(lambda index: self._open(self.table.rows[index.row()]))
        QShortcut(QKeySequence.StandardKey.Refresh, self, self.entered)
        self.setFocusProxy(self.period.choice)

    def _cards(self) -> QBoxLayout:
        by_day = Card(row(Label("By day", "strong"), STRETCH, self.measure), (self.chart, 1), gap=6, margin=14)
        by_person = Card(Label("By person", "strong"), (self.table, 1), gap=4, margin=14)
        causes = Card(Label("Refusals by cause", "strong"), self._causes, margin=14)
        again = Card(Label("Should enrol again", "strong"), self._again, STRETCH, gap=8, margin=14)
        lower = Columns((by_person, 5), (column(causes, (again, 1)), 4), least=NARROW)
        return column(row(*((figure, 1) for figure in self.figures.values()), gap=12), (by_day, 2), (lower, 3))

    def entered(self) -> None:
        station, (start, end) = self._context.station, self.period.value

        def work(_: Task) -> tuple[Report, date, date]:
            report = station.report(start, end)
            used = [use.day for use in report.days if use.day]
            last = day_of(end) if end else max([date.today(), *used, *([day_of(start)] if start else [])])
            return report, day_of(start) if start else min([last, *used]), last

        self.banner.hide()
        self._export.setEnabled(False)
        self._print.setEnabled(False)
        self.loading.start_in_turn(work)

    def _loaded(self, loaded: tuple[Report, date, date]) -> None:
        report, self._days = loaded[0], loaded[1:]
        self.report = report
        self.figures["people"].show_value(f"{report.visitors:,}")
        for measure in _MEASURES:
            self.figures[measure].show_value(amount(getattr(report.total, measure)))
        self.table.show_rows(report.people)
        self._draw()
        self._list_causes(report)
        self._list_refused(report)
        self._export.setEnabled(True)
        self._print.setEnabled(True)
        self._page.show()

    def _failed(self, error: ReguiseError) -> None:
        self._page.hide()
        self.banner.fail(error)

    def _draw(self) -> None:
        if self.report:
            measure = self.measure.value
            values = {use.day: getattr(use, measure) for use in self.report.days if use.day}
            self.chart.show_days(_MEASURES[measure], values, *self._days, "bad" if measure == "refusals" else "fill")

    def _list_causes(self, report: Report) -> None:
        clear(self._causes)
        lines = [(each.example or each.cause.capitalize(), each.count) for each in report.refusals]
        if len(lines) > _MOST_CAUSES:
            lines[_MOST_CAUSES - 1 :] = [("Other causes", sum(count for _, count in lines[_MOST_CAUSES - 1 :]))]
        for words, count in lines:
            (bar := Bar(words)).advance(count / report.total.refusals)
            add(self._causes, column(row((Label(words, wrap=True), 1), Label(f"{count:,}", "strong")), bar, gap=4))
        if not lines:
            add(self._causes, Label("Nobody was refused.", "muted"))

    def _list_refused(self, report: Report) -> None:
        clear(self._again)
        for use in report.enrol_again[:_MOST_PEOPLE]:
            button = Button("Open", functools.partial(self._open, use), "link")
            button.setAccessibleName(f"Open {use.label}")
            misses = f"No match in {use.misses:,} of {counted(use.misses + use.visits, 'attempt')}"
            add(self._again, row((column(NameLabel(use.label), Label(misses, "small"), gap=0), 1), button))
        if (more := len(report.enrol_again) - _MOST_PEOPLE) > 0:
            add(self._again, Label(f"And {more:,} more, who are in the CSV.", "small"))
        if not report.enrol_again:
            add(self._again, Label("Nobody fails to match often.", "muted"))

    def _open(self, use: Use) -> None:
        if use.person_id:
            self._finding.start(lambda _: self._context.station.person(use.person_id))

    def _show_paper(self) -> None:
        report, station = self.report, self._context.station
        assert report
        Paper(self, lambda: report.document(station.settings().kiosk_name)).open()

    def _choose_file(self) -> None:
        assert self.report
        first, last = self._days
        name = f"reguise-report-{first}-to-{last}.csv"
        choose_export(self, "Export the report", name, self._saving, self.report.export)
