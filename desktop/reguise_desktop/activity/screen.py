"""Activity: everything that was done at the station, newest first, a page at a time."""

import functools
from collections.abc import Callable
from datetime import date
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QKeySequence, QShortcut

from reguise.errors import ReguiseError
from reguise.frontend import Action, Event, counted, export_events
from reguise_desktop.activity import events
from reguise_desktop.context import Context
from reguise_desktop.jobs import Job, Task
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import TYPING_MILLISECONDS, Button, Choice, Search
from reguise_desktop.widgets.days import ANY_TIME, Period
from reguise_desktop.widgets.dialogs import choose_new_file
from reguise_desktop.widgets.layout import Card, Screen, add, row
from reguise_desktop.widgets.notices import Banner, Progress
from reguise_desktop.widgets.table import Table
from reguise_desktop.widgets.text import Label

PAGE = 200
_EXPORT_PAGE = 5000
_COLUMNS = (events.TIME, events.ACTION, events.NAME, events.OUTCOME, events.DETAIL)


class ActivityScreen(Screen):
    def __init__(self, context: Context) -> None:
        super().__init__("Activity", "Every enrolment, attempt and change. Never a score or a picture.")
        self._station = context.station
        self.search, self.banner, self.period = Search("Search the activity"), Banner(closable=True), Period(ANY_TIME)
        self.action = Choice("Action", {"": "Every action", **{each: events.action_title(each) for each in Action}})
        self.table, chosen = Table("Activity", _COLUMNS), Label(role="small", wrap=True)
        self._fault = Banner()
        self.loading = Job(self, self._loaded, self._failed)
        self._export = Job(self, lambda words: self.banner.show_message(Tone.GOOD, *words), self.banner.fail)
        add(self.header, Button("Export CSV…", self._choose_file, "", "export"))
        filters = row((self.search, 3), (self.action, 1), (self.period, 1))
        add(self.body, filters, self.period.days, Progress(self._export, "Exporting…"), self.banner, self._fault)
        add(self.body, (Card(self.table, margin=4), 1), chosen)
        typing = QTimer(self, singleShot=True, interval=TYPING_MILLISECONDS)
        typing.timeout.connect(self._load)
        self.search.textChanged.connect(lambda _: typing.start())
        self.action.currentIndexChanged.connect(lambda _: self._load())
        self.period.changed.connect(self._load)
        self.table.more_wanted.connect(self._load_older)
        self.table.chosen.connect(lambda event: chosen.say(self.table.spelt_out(event)))
        QShortcut(QKeySequence.StandardKey.Find, self, self.search.setFocus)
        QShortcut(QKeySequence.StandardKey.Refresh, self, self._load)
        self.setFocusProxy(self.search)

    def entered(self) -> None:
        self.banner.hide()
        self._load()

    def _reader(self) -> Callable[..., list[Event]]:
        """`Station.log`, with the filters as they are now."""
        (start, end), action = self.period.value, self.action.currentData() or None
        return functools.partial(self._station.log, self.search.text(), action=action, start=start, end=end)

    def _load(self, before: int | None = None) -> None:
        read = self._reader()
        self.loading.start_in_turn(lambda _: (before, read(before=before, limit=PAGE)))

    def _load_older(self) -> None:
        if not self.loading.running:
            self._load(self.table.rows[-1].number)

    def _loaded(self, loaded: tuple[int | None, list[Event]]) -> None:
        before, page = loaded
        self._fault.hide()
        self.table.empty = "No activity matches."
        (self.table.show_rows if before is None else self.table.add_rows)(page, has_more=len(page) == PAGE)

    def _failed(self, error: ReguiseError) -> None:
        self.table.show_rows([])
        self._fault.fail(error)

    def _choose_file(self) -> None:
        choose_new_file(self, "Export the activity", f"reguise-activity-{date.today()}.csv", self._export_to)

    def _export_to(self, path: Path) -> None:
        """Everything that the filters match, not only the pages that were shown."""
        read = self._reader()

        def work(task: Task) -> tuple[str, str]:
            found: list[Event] = []
            while page := read(before=found[-1].number if found else None, limit=_EXPORT_PAGE):
                found += page
                task.progress(1 - page[-1].number / found[0].number)
            export_events(path, found)
            return f"Exported {counted(len(found), 'event')}", str(path)

        self.banner.hide()
        self._export.start(work)
