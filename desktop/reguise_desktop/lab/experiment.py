"""One experiment: its choices on the left, and what it found on the right."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QStackedWidget, QTableWidget, QTableWidgetItem, QWidget

from reguise.errors import ReguiseError
from reguise.lab.bench import Bench
from reguise.lab.catalogue import Experiment
from reguise.lab.results import Result
from reguise.lab.wording import shown
from reguise.spreadsheet import write_csv
from reguise_desktop.jobs import Job
from reguise_desktop.lab.form import Folders, Form
from reguise_desktop.lab.sheet import Sheet
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button, Segments
from reguise_desktop.widgets.dialogs import choose_new_file
from reguise_desktop.widgets.layout import STRETCH, Card, column, holder, row, scrolling
from reguise_desktop.widgets.notices import Banner, Placeholder, Progress
from reguise_desktop.widgets.text import Label, announce

_FORM_WIDTH = 212
_SETTLE_MS = 250


class ExperimentPanel(QWidget):
    def __init__(self, experiment: Experiment, bench: Bench, folders: Folders) -> None:
        super().__init__()
        self.experiment, self._bench = experiment, bench
        self.result: Result | None = None
        self.form, self.banner, self.sheet, self.table = Form(experiment, folders), Banner(), Sheet(), _table()
        self.job = Job(self, self._present, self._fail)
        self.saving = Job(self, lambda path: self.banner.tell(Tone.GOOD, "", f"Saved {path}."), self.banner.fail)
        self.sheet.job.failed.connect(self.banner.fail)
        self.start = Button("Run", self.run, "primary", "play")
        self.progress = Progress(self.job, "Working…")
        self.finding = Label(wrap=True)
        self._reading, self._method = Label(wrap=True), Label(role="small", wrap=True)
        self.finding.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.view = Segments("Show", {"plot": "Plot", "table": "Table"})
        self.view.changed.connect(self._show)
        self._saves = (
            Button("Image…", lambda: self._ask("plot (.png or .svg)", ".png", self.save_plot), icon="export"),
            Button("CSV…", lambda: self._ask("table", ".csv", self.save_table), icon="export"),
        )
        question, advice = Label(experiment.question, "strong", wrap=True), Label("How to read it", "strong")
        page = scrolling(
            column(question, self.finding, 4, self.sheet, advice, self._reading, self._method, STRETCH, gap=6)
        )
        page.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        page.setAccessibleName("Result")
        # A bar that came and went would change the width, and so have the plots drawn again and again.
        page.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        hint = "Press Run. It works on the sample media, or on your own folder with a folder for each person."
        waiting = Placeholder("lab", experiment.question, hint if experiment.engines else "")
        self.job.busy.connect(waiting.detail.setHidden)
        self._pages = QStackedWidget()
        for each in (waiting, page, self.table):
            self._pages.addWidget(each)
        self._choices = scrolling(column(self.form))
        side = column((self._choices, 1000), self.start, STRETCH, self.view, row(*self._saves, gap=6), gap=8)
        card = Card(self.progress, self.banner, (self._pages, 1), margin=14)
        self.setLayout(row(holder(side, _FORM_WIDTH), (card, 1), gap=14))
        self._show()
        if not experiment.engines:
            settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
            settle.timeout.connect(self.run)
            self.form.changed.connect(settle.start)

    def showEvent(self, event: QShowEvent) -> None:
        """The choices scroll only when they must, so that Run stays under them. A calculator needs no Run."""
        self._choices.setMaximumHeight(self.form.sizeHint().height() + 2)
        if not (self.experiment.engines or self.result or self.job.running):
            self.run()

    def run(self) -> None:
        setup = self.form.setup()
        self.banner.hide()
        self.job.start(lambda task: self._bench.run(self.experiment, setup, task.progress))

    def save_plot(self, path: Path) -> None:
        def save(result: Result) -> None:
            from reguise.lab import plots

            plots.save(path, self.experiment.title, result.figures)

        self._save(path, save)

    def save_table(self, path: Path) -> None:
        self._save(path, lambda result: write_csv(path, result.header, result.rows, for_excel=True))

    def _ask(self, what: str, suffix: str, then: Callable[[Path], None]) -> None:
        choose_new_file(self, f"Save the {what}", self.experiment.name + suffix, then)

    def _save(self, path: Path, write: Callable[[Result], object]) -> None:
        if result := self.result:
            self.saving.start(lambda _: write(result) or path)

    def _fail(self, error: ReguiseError) -> None:
        """The last result goes too, or it would be read as the answer to the new choices."""
        self.result = None
        self.banner.fail(error)
        self._show()

    def _present(self, result: Result) -> None:
        self.result = result
        self.finding.setText(result.finding)
        self._reading.setText(result.reading)
        self._method.setText(result.method)
        self.table.setRowCount(len(result.rows))
        self.table.setColumnCount(len(result.header))
        self.table.setHorizontalHeaderLabels(list(result.header))
        for down, cells in enumerate(result.rows):
            for across, cell in enumerate(cells):
                self.table.setItem(down, across, QTableWidgetItem(shown(cell)))
        self.table.horizontalHeader().resizeSections(QHeaderView.ResizeMode.ResizeToContents)
        self._show()
        self.sheet.present(result.figures)
        announce(self, result.finding)

    def _show(self) -> None:
        self._pages.setCurrentIndex(0 if self.result is None else 1 if self.view.value == "plot" else 2)
        for control in (self.view, *self._saves):
            control.setEnabled(self.result is not None)


def _table() -> QTableWidget:
    table = QTableWidget()
    table.setAccessibleName("Table")
    table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
    table.setTabKeyNavigation(False)
    table.setShowGrid(False)
    table.setFrameShape(QFrame.Shape.NoFrame)
    table.verticalHeader().hide()
    table.horizontalHeader().setStretchLastSection(True)
    table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    return table
