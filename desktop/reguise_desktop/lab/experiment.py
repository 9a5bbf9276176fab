"""One experiment: its choices on the left, and what it found on the right."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from reguise import lab
from reguise.frontend import ReguiseError
from reguise.lab import Bench, Experiment, Reads, Result, Setup
from reguise_desktop.jobs import Job, Task
from reguise_desktop.lab.form import ExperimentForm, SharedChoices
from reguise_desktop.lab.sheet import Sheet
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button, MenuButton, MenuItems, Segments
from reguise_desktop.widgets.dialogs import choose_folder, choose_new_file
from reguise_desktop.widgets.layout import STRETCH, Card, column, holder, row, scrolling
from reguise_desktop.widgets.notices import Banner, Placeholder, Progress
from reguise_desktop.widgets.table import Column, Table
from reguise_desktop.widgets.text import Label, announce

_FORM_WIDTH = 212
_SETTLE_MS = 250
_HINT = "Press Run. To use your own people, choose a folder that holds a folder for each."
_ROWS_MEASURED = 100
_COLUMN_INCHES = (3.5, 2.8)
_KINDS = ("pdf", "svg", "png")

Writer = Callable[..., object]
"""Called off the GUI thread, with a path and `may_replace`."""


class ExperimentPanel(QWidget):
    def __init__(self, experiment: Experiment, bench: Bench, sources: SharedChoices) -> None:
        super().__init__()
        self.experiment, self._bench, self._sources = experiment, bench, sources
        self.result: Result | None = None
        self._answered: Setup | None = None
        """The choices that gave the result."""
        self.banner, self.stale, self.sheet = Banner(), Banner(), Sheet()
        self.table: Table | None = None
        self.job = Job(self, self._show_result, self._fail)
        self.saving = Job(
            self, lambda path: self.banner.show_message(Tone.GOOD, "", f"Saved {path}."), self.banner.fail
        )
        self.sheet.job.failed.connect(self.banner.fail)
        self.start = Button("Run", self.run, "primary", "play")
        self.progress = Progress(self.job, "Working…")
        self.finding = Label(wrap=True)
        self._reading, self._method = Label(wrap=True), Label(role="small", wrap=True)
        self.finding.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.view = Segments("Show", {"plot": "Plot", "table": "Table"})
        self.view.changed.connect(self._show)
        self.save = MenuButton("Save", self._ways_to_save, "export")
        question, advice = Label(experiment.question, "strong", wrap=True), Label("How to read it", "strong")
        page = scrolling(
            column(question, self.finding, self.sheet, self._method, 4, advice, self._reading, STRETCH, gap=6)
        )
        page.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        page.setAccessibleName("Result")
        # A bar that came and went would change the width, and so have the plots drawn again and again.
        page.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        waiting = Placeholder("lab", experiment.question, "" if self._instant else _HINT)
        self.job.busy.connect(waiting.detail.setHidden)
        self._pages = QStackedWidget()
        for each in (waiting, page):
            self._pages.addWidget(each)
        self._form_place = column()
        self._choices = scrolling(self._form_place)
        side = column((self._choices, 1000), self.start, STRETCH, row(self.view, self.save, gap=4), gap=8)
        card = Card(self.progress, self.stale, self.banner, (self._pages, 1), margin=14)
        self.setLayout(row(holder(side, _FORM_WIDTH), (card, 1), gap=14))
        self.view.setEnabled(False)
        self.save.setEnabled(False)

    @cached_property
    def form(self) -> ExperimentForm:
        self._form_place.addWidget(form := ExperimentForm(self.experiment, self._sources))
        form.refused.connect(self.banner.fail)
        form.changed.connect(self._show)
        if self._instant:
            settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
            settle.timeout.connect(lambda: self.run() if self.isVisible() else None)
            form.changed.connect(settle.start)
        return form

    @property
    def _instant(self) -> bool:
        """Whether it is so quick that it answers as it is set."""
        return self.experiment.reads in (Reads.NOTHING, Reads.PICTURES)

    def showEvent(self, event: QShowEvent) -> None:
        """The form is built a moment after the panel, since both at once would stall the window."""
        QTimer.singleShot(1, self, self._arrive)

    def _arrive(self) -> None:
        self._show()
        if self._instant and self.isVisible() and not (self._current or self.job.running):
            self.run()

    def run(self) -> None:
        self.banner.hide()
        try:
            setup = self.form.setup()
        except ReguiseError as error:
            self._fail(error)
        else:
            self.job.start(lambda task: (setup, self._bench.run(self.experiment, setup, task.progress)))

    def forget(self) -> None:
        """Drop the result and any run: an attack's pictures are people's faces."""
        self.job.abandon()
        self.form.clear_curves()
        self._show_result((None, None))

    def _ways_to_save(self) -> MenuItems:
        result, setup = self.result, self._answered
        if not (result and setup):
            return {}
        name = self.experiment.name
        alone = {
            f"{figure.title}…": partial(self._ask, f"{name}-{at}.pdf", partial(lab.save_plot, result, figure=at))
            for at, figure in enumerate(result.figures, 1)
        }
        each = {
            f"As {kind.upper()}…": partial(self._ask_folder, partial(lab.save_figures, result, kind=kind))
            for kind in _KINDS
        }
        each["For a paper: bare, one column wide…"] = partial(
            self._ask_folder, partial(lab.save_figures, result, size=_COLUMN_INCHES, bare=True)
        )
        features = partial(self._ask, f"{setup.engine}.npz", partial(self._write_features, setup))
        return {
            "All figures on a sheet…": partial(self._ask, f"{name}.png", partial(lab.save_plot, result)),
            "One figure": alone,
            "Each figure, into a folder": each,
            "Table…": partial(self._ask, f"{name}.csv", partial(lab.save_table, result, for_excel=True)),
            "Curves…": partial(self._ask, f"{name}-curves.csv", partial(lab.save_curves, result, for_excel=True)),
            **({"Unprotected features…": features} if setup.engine else {}),
        }

    def _write_features(self, setup: Setup, path: Path, *, may_replace: bool) -> None:
        folder = setup.data if isinstance(setup.data, Path) else None
        lab.write_vectors(path, self._bench.features(folder, setup.engine)[0], may_replace=may_replace)

    def _ask(self, suggested: str, write: Writer) -> None:
        endings = {".csv": ".csv", ".npz": ".npz or .csv"}.get(Path(suggested).suffix, ".pdf, .svg or .png")
        choose_new_file(self, f"Save as {endings}", suggested, partial(self._save, write))

    def _ask_folder(self, write: Writer) -> None:
        choose_folder(self, "Choose a folder for the figures", partial(self._save, write))

    def _save(self, write: Writer, path: Path) -> None:
        """Anyone may use the Lab, so only the operator may replace a file from it."""
        may_replace = self._sources.operator()

        def work(_: Task) -> Path:
            write(path, may_replace=may_replace)
            return path

        self.banner.show_message(Tone.MUTED, "", "Saving…")
        self.saving.start(work)

    def _fail(self, error: ReguiseError) -> None:
        self.result = None
        self.banner.fail(error)
        self._show()

    def _show_result(self, outcome: tuple[Setup, Result] | tuple[None, None]) -> None:
        self._answered, result = outcome
        self.result, result = result, result or Result("", "", "", (), (), ())
        self.finding.setText(result.finding)
        self._reading.setText(result.reading)
        self._method.setText(result.method)
        if self.table:
            self._pages.removeWidget(self.table)
            self.table.deleteLater()
            self.table = None
        self._show()
        self.sheet.show_figures(result.figures)
        announce(self, result.finding)

    @property
    def _current(self) -> bool:
        """Whether there is a result, and it answers the choices as they now stand."""
        try:
            return self.result is not None and self.form.setup() == self._answered
        except ReguiseError:
            return False

    def _show(self) -> None:
        """The choices scroll only when they must, so that Run stays under them."""
        self._choices.setMaximumHeight(self.form.sizeHint().height() + 2)
        if self.result and self.view.value == "table" and not self.table:
            self.table = _table_of(self.result)
            self._pages.addWidget(self.table)
        self._pages.setCurrentIndex(0 if self.result is None else 1 if self.view.value == "plot" else 2)
        self.view.setEnabled(self.result is not None)
        self.save.setEnabled(current := self._current)
        if self.result and not current and not self._instant:
            self.stale.show_message(Tone.WARNING, "", "These results are for earlier choices. Press Run.")
        else:
            self.stale.hide()


def _table_of(result: Result) -> Table:
    def column_at(place: int) -> Column:
        cells = [row[place] for row in result.rows[:_ROWS_MEASURED]]
        widest = max(result.header[place], *map(lab.shown, cells), key=len)
        numeric = not any(isinstance(cell, str) for cell in cells)
        return Column(result.header[place], lambda row: lab.shown(row[place]), f"{widest}00", numeric=numeric)

    table = Table("Table", [column_at(place) for place in range(len(result.header))])
    table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
    table.show_rows(result.rows)
    return table
