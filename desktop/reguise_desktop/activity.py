"""Activity: everything that was done at the station, newest first, a page at a time."""

from datetime import date
from pathlib import Path
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QAbstractItemView, QStackedWidget, QTableView

from reguise import Action, Event, counted, export_events
from reguise_desktop.context import Context
from reguise_desktop.jobs import Job, Task
from reguise_desktop.theme import Tone, colour
from reguise_desktop.widgets.controls import Button, Choice, Search
from reguise_desktop.widgets.dialogs import choose_new_file
from reguise_desktop.widgets.layout import Card, Screen, add, row
from reguise_desktop.widgets.lists import Index
from reguise_desktop.widgets.notices import Banner, Placeholder, Progress
from reguise_desktop.widgets.text import Label, tooltip

PAGE = 200
_EXPORT_PAGE = 5000
_TYPING_MILLISECONDS = 200
_COLUMNS = {
    "Time": "00 May 0000, 00:00",
    "Action": "Reissue voice",
    "Name": "n" * 16,
    "Outcome": "Not acquired",
    "Detail": "",
}
"""Each with text as wide as it should be."""
_TONES = {"accepted": Tone.GOOD, "rejected": Tone.BAD, "locked": Tone.BAD, "error": Tone.BAD, "done": Tone.MUTED}
_TOP = QModelIndex()
Role = Qt.ItemDataRole


class Events(QAbstractTableModel):
    more_wanted = Signal()

    def __init__(self, parent: Screen) -> None:
        super().__init__(parent)
        self.events: list[Event] = []
        self._more = False

    def show_page(self, page: list[Event], *, first: bool) -> None:
        if first:
            self.beginResetModel()
            self.events = page
            self.endResetModel()
        elif page:
            self.beginInsertRows(_TOP, len(self.events), len(self.events) + len(page) - 1)
            self.events += page
            self.endInsertRows()
        self._more = len(page) == PAGE

    def canFetchMore(self, parent: Index) -> bool:
        return self._more

    def fetchMore(self, parent: Index) -> None:
        self.more_wanted.emit()

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.events)

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        return (
            list(_COLUMNS)[section] if role == Role.DisplayRole and orientation == Qt.Orientation.Horizontal else None
        )

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role in (Role.DisplayRole, Role.ToolTipRole):
            text = _cells(self.events[index.row()])[index.column()]
            return text if role == Role.DisplayRole else tooltip(text)
        if role == Role.ForegroundRole:
            outcome = _TONES.get(self.events[index.row()].outcome, Tone.WARNING)
            return colour(("muted", "text", "text", outcome, "muted")[index.column()])
        return None


class ActivityScreen(Screen):
    def __init__(self, context: Context) -> None:
        super().__init__("Activity", "Every enrolment, attempt, reissue and change. Never a score or a picture.")
        self._station = context.station
        self.search, self.banner, self.model = Search("Search names, outcomes and details"), Banner(), Events(self)
        self.action = Choice("Action", {"": "Every action", **{action: _title(action) for action in Action}})
        self.table, self._chosen = _table(self.model), Label(role="small", wrap=True)
        self._pages = QStackedWidget()
        self._pages.addWidget(Card(self.table, margin=4))
        self._pages.addWidget(Card(Placeholder("activity", "Nothing to show", "No activity matches.")))
        self.loading = Job(self, self._loaded, self.banner.fail)
        self._export = Job(self, lambda told: self.banner.tell(Tone.GOOD, *told), self.banner.fail)
        name = f"reguise-activity-{date.today()}.csv"
        add(
            self.header, Button("Export CSV…", lambda: choose_new_file(self, "Export", name, self.export), "", "export")
        )
        filters = row((self.search, 3), (self.action, 1))
        add(self.body, filters, Progress(self._export, "Exporting…"), self.banner, (self._pages, 1), self._chosen)
        typing = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        typing.timeout.connect(self._load)
        self.search.textChanged.connect(lambda _: typing.start())
        self.action.currentIndexChanged.connect(lambda _: self._load())
        self.model.more_wanted.connect(self._load_older)
        self.table.selectionModel().currentRowChanged.connect(self._spell_out)
        QShortcut(QKeySequence.StandardKey.Find, self, self.search.setFocus)
        QShortcut(QKeySequence.StandardKey.Refresh, self, self._load)
        self.setFocusProxy(self.search)

    def entered(self) -> None:
        self.banner.hide()
        self._load()

    def export_events(self, path: Path) -> None:
        """Everything that the filters match, not only the pages that were shown."""
        words, action = self._filters()

        def work(task: Task) -> tuple[str, str]:
            found: list[Event] = []
            while page := self._station.log(
                words, action=action, before=found[-1].number if found else None, limit=_EXPORT_PAGE
            ):
                found += page
                task.progress(1 - page[-1].number / found[0].number)
            export_events(path, found)
            return f"Exported {counted(len(found), 'event')}", str(path)

        self.banner.hide()
        self._export.start(work)

    def _filters(self) -> tuple[str, str | None]:
        return self.search.text(), self.action.currentData() or None

    def _load(self, before: int | None = None) -> None:
        words, action = self._filters()
        self.loading.start(lambda _: (before, self._station.log(words, action=action, before=before, limit=PAGE)))

    def _load_older(self) -> None:
        if not self.loading.running:
            self._load(self.model.events[-1].number)

    def _loaded(self, loaded: tuple[int | None, list[Event]]) -> None:
        self.model.show_page(loaded[1], first=loaded[0] is None)
        self._pages.setCurrentIndex(0 if self.model.events else 1)
        self._spell_out(self.table.currentIndex())

    def _spell_out(self, index: QModelIndex) -> None:
        """The table cuts long text short."""
        self._chosen.say(" · ".join(filter(None, self.model.events[index.row()].cells())) if index.isValid() else "")


def _title(action: str) -> str:
    return "Enrol" if action == Action.ENROLL else action.capitalize()


def _cells(event: Event) -> tuple[str, ...]:
    when = event.time.astimezone()
    what = f"{_title(event.action)} {event.modality}".strip()
    return (
        f"{when.day} {when:%b %Y, %H:%M}",
        what,
        event.name,
        event.outcome.replace("-", " ").capitalize(),
        event.detail,
    )


def _table(model: Events) -> QTableView:
    table = QTableView()
    table.setAccessibleName("Activity")
    table.setModel(model)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setTabKeyNavigation(False)
    table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 18)
    header = table.horizontalHeader()
    header.setStretchLastSection(True)
    header.setHighlightSections(False)
    header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    for number, widest in enumerate(_COLUMNS.values()):
        table.setColumnWidth(number, table.fontMetrics().horizontalAdvance(widest) + 26)
    return table
