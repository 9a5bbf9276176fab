"""Chooses among the demonstration and the experiments, and writes the report."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QStackedWidget, QWidget

from reguise.engines.catalogue import Modality
from reguise.lab.bench import Bench
from reguise.lab.catalogue import EXPERIMENTS
from reguise.settings import Settings
from reguise_desktop.jobs import Job, Task
from reguise_desktop.lab.demonstration import DemonstrationPanel
from reguise_desktop.lab.experiment import ExperimentPanel
from reguise_desktop.lab.form import Folders
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button, Segments
from reguise_desktop.widgets.dialogs import choose_new_file
from reguise_desktop.widgets.layout import Screen, add, holder, row
from reguise_desktop.widgets.notices import Banner, Progress

LIVE = "Live"


class LabScreen(Screen):
    def __init__(self, settings: Callable[[], Settings] = Settings) -> None:
        """`settings` names the devices. It is called off the GUI thread."""
        super().__init__("Lab")
        self.subtitle.hide()
        self.bench, self.folders = Bench(), Folders()
        self.demonstration, self.panels = DemonstrationPanel(settings), QStackedWidget()
        self._experiments: dict[str, ExperimentPanel] = {}
        self.panels.addWidget(self.demonstration)
        groups = {experiment.group: experiment.group for experiment in EXPERIMENTS.values()}
        self.groups = Segments("Part of the lab", {LIVE: LIVE, **groups})
        self.titles = {
            group: Segments(group, {name: each.title for name, each in EXPERIMENTS.items() if each.group == group})
            for group in groups
        }
        self._second_row = holder(row(*self.titles.values(), None))
        self.banner = Banner(Button("Close", lambda: self.banner.hide(), "quiet"))
        self.reporting = Job(self, self._reported, self.banner.fail)
        report = Button(
            "Report…", lambda: choose_new_file(self, "Save the report", "report.html", self.report), icon="export"
        )
        self.reporting.busy.connect(report.setDisabled)
        add(self.header, self.groups, report)
        writing = Progress(self.reporting, "Running every experiment for the report…")
        add(self.body, writing, self.banner, self._second_row, (self.panels, 1))
        for segments in (self.groups, *self.titles.values()):
            segments.changed.connect(self._show)
        self._show()

    def open(self, name: str) -> ExperimentPanel:
        """Bring an experiment to the front."""
        self.titles[EXPERIMENTS[name].group].choose(name)
        self.groups.choose(EXPERIMENTS[name].group)
        return self._experiments[name]

    def left(self) -> None:
        self.demonstration.forget_volunteer()

    def report(self, path: Path) -> None:
        faces, voices = self.folders.chosen.get(Modality.FACE), self.folders.chosen.get(Modality.VOICE)

        def write(task: Task) -> tuple[Path, int]:
            from reguise.lab.report import write_report

            sections = write_report(path, faces, voices, task.progress, self.bench)
            return path, sum(isinstance(section.outcome, str) for section in sections)

        self.banner.hide()
        self.reporting.start(write)

    def _reported(self, outcome: tuple[Path, int]) -> None:
        path, missing = outcome
        gaps = f" {missing} of its experiments could not run; the page says why." if missing else ""
        self.banner.tell(Tone.WARNING if missing else Tone.GOOD, "The report is ready", f"It is in {path}.{gaps}")

    def _show(self) -> None:
        group = self.groups.value
        self._second_row.setVisible(group != LIVE)
        for each, titles in self.titles.items():
            titles.setVisible(each == group)
        self.panels.setCurrentWidget(self.demonstration if group == LIVE else self._panel(self.titles[group].value))

    def _panel(self, name: str) -> QWidget:
        if name not in self._experiments:
            self._experiments[name] = ExperimentPanel(EXPERIMENTS[name], self.bench, self.folders)
            self.panels.addWidget(self._experiments[name])
        return self._experiments[name]
