"""Chooses among the demonstration, the class and the experiments, and writes the report."""

import gc
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog, QStackedWidget, QWidget

from reguise.frontend import Modality, Settings
from reguise.lab import EXPERIMENTS, Bench
from reguise_desktop.jobs import Job, Task
from reguise_desktop.lab.cast import Cast
from reguise_desktop.lab.classroom import ClassPanel
from reguise_desktop.lab.demonstration import DemonstrationPanel
from reguise_desktop.lab.exhibit import Exhibit, ask_exit_word
from reguise_desktop.lab.experiment import ExperimentPanel
from reguise_desktop.lab.form import SharedChoices
from reguise_desktop.lab.presenter import Presenter
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button, Segments
from reguise_desktop.widgets.dialogs import choose_new_file
from reguise_desktop.widgets.layout import Screen, add, holder, row
from reguise_desktop.widgets.notices import Banner, Progress

LIVE, CLASS = "Live", "Class"


class LabScreen(Screen):
    def __init__(
        self, settings: Callable[[], Settings] = Settings, operator: Callable[[], bool] = lambda: False
    ) -> None:
        """`settings` names the devices, and is called off the GUI thread.

        `operator` says whether whoever is at the window may replace files, and run a scheme of their own.
        """
        super().__init__("Lab")
        self.bench, self.sources, self.cast = Bench(), SharedChoices(operator), Cast(self, settings)
        self.panels = QStackedWidget()
        self.presenter: Presenter | None = None
        self.exhibit: Exhibit | None = None
        self._experiments: dict[str, ExperimentPanel] = {}
        groups = {experiment.group: experiment.group for experiment in EXPERIMENTS.values()}
        self.groups = Segments("Part of the lab", {LIVE: LIVE, CLASS: CLASS, **groups})
        self.titles = {
            group: Segments(group, {name: each.title for name, each in EXPERIMENTS.items() if each.group == group})
            for group in groups
        }
        self._second_row = holder(row(*self.titles.values(), None))
        self.banner = Banner(closable=True)
        self.reporting = Job(self, self._reported, self.banner.fail)
        report = Button(
            "Report…", lambda: choose_new_file(self, "Save the report, as .html or .pdf", "report.html", self.report)
        )
        self.reporting.busy.connect(report.setDisabled)
        add(self.header, self.groups, report)
        writing = Progress(self.reporting, "Running the experiments for the report…")
        add(self.body, writing, self.banner, self._second_row, (self.panels, 1))
        for segments in (self.groups, *self.titles.values()):
            segments.changed.connect(self._show)
        self._second_row.hide()
        # Each panel is built when it is wanted, and the first a moment after the screen, so that the window stays live.
        QTimer.singleShot(1, self, self._show)

    def open(self, name: str) -> ExperimentPanel:
        """Bring an experiment to the front."""
        self.titles[EXPERIMENTS[name].group].choose(name)
        self.groups.choose(EXPERIMENTS[name].group)
        return self._experiments[name]

    @cached_property
    def demonstration(self) -> DemonstrationPanel:
        self.panels.addWidget(
            panel := DemonstrationPanel(self.cast, self.present, lambda: ask_exit_word(self, self._start_exhibit))
        )
        return panel

    @cached_property
    def classroom(self) -> ClassPanel:
        self.panels.addWidget(panel := ClassPanel(self.cast.settings))
        panel.wiped.connect(self._wipe)
        return panel

    def present(self) -> None:
        if not self.presenter:
            self.presenter = Presenter(self, self.cast, lambda: self.classroom)
            self.presenter.closed.connect(self._presenter_closed)
            self.presenter.setGeometry(self.screen().geometry())
        self.presenter.showFullScreen()
        self.presenter.activateWindow()

    def _start_exhibit(self, exit_word: str) -> None:
        self.exhibit = Exhibit(self.cast.settings, exit_word)
        self.exhibit.finished.connect(self._end_exhibit)
        self.exhibit.cover_screen()
        self.window().hide()

    def _end_exhibit(self) -> None:
        if exhibit := self.exhibit:
            self.exhibit = None
            self.window().show()
            self.window().activateWindow()
            exhibit.deleteLater()

    def left(self) -> None:
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        if self.presenter:
            self.presenter.close()
        self.cast.forget()

    def _wipe(self) -> None:
        """Back to the samples everywhere: an experiment, too, may have been run on the class's own folder."""
        self.cast.forget()
        self.cast.begin()
        self.reporting.abandon()
        self.bench.forget()
        for modality in Modality:
            self.sources.choose(modality, None)
        for panel in self._experiments.values():
            panel.forget()
        gc.collect()  # The window puts off full collections, and a plot's names are in a cycle.

    def _presenter_closed(self) -> None:
        if presenter := self.presenter:
            self.presenter = None
            if presenter.borrowed:
                self.panels.addWidget(presenter.borrowed)
            presenter.deleteLater()
            self._show()

    def report(self, path: Path) -> None:
        faces, voices = self.sources.data.get(Modality.FACE), self.sources.data.get(Modality.VOICE)
        may_replace = self.sources.operator()

        def write(task: Task) -> tuple[Path, int]:
            from reguise.lab import write_report

            sections = write_report(path, faces, voices, task.progress, self.bench, may_replace=may_replace)
            return path, sum(isinstance(section.outcome, str) for section in sections)

        self.banner.hide()
        self.reporting.start(write)

    def _reported(self, outcome: tuple[Path, int]) -> None:
        path, missing = outcome
        gaps = f" {missing} of its experiments could not run; the page says why." if missing else ""
        self.banner.show_message(
            Tone.WARNING if missing else Tone.GOOD, "The report is ready", f"It is in {path}.{gaps}"
        )

    def _show(self) -> None:
        group = self.groups.value
        self._second_row.setVisible(group in self.titles)
        for each, titles in self.titles.items():
            titles.setVisible(each == group)
        if group in self.titles:
            self.panels.setCurrentWidget(self._panel(self.titles[group].value))
        elif not self.presenter:
            self.panels.setCurrentWidget(self.demonstration if group == LIVE else self.classroom)

    def _panel(self, name: str) -> QWidget:
        if name not in self._experiments:
            self._experiments[name] = ExperimentPanel(EXPERIMENTS[name], self.bench, self.sources)
            self.panels.addWidget(self._experiments[name])
        return self._experiments[name]
