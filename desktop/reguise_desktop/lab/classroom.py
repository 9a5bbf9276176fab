"""Enrols a class in memory, shows everyone's score against everyone, and wipes it all with one button."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from reguise.frontend import ENGINES, Modality, Settings, counted, default_engine
from reguise.lab import LARGEST_CLASS, ClassScores, Member, Role, Take, members_of, score_class, takes_of
from reguise_desktop.jobs import Job, Task
from reguise_desktop.lab.controls import EnginePicker, SizeSlider
from reguise_desktop.lab.filming import Filming
from reguise_desktop.lab.sheet import Sheet
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button, Entry, MenuButton, MenuItems, Segments
from reguise_desktop.widgets.dialogs import choose_files, choose_folder
from reguise_desktop.widgets.layout import STRETCH, Card, column, row, scrolling
from reguise_desktop.widgets.notices import Banner, Placeholder
from reguise_desktop.widgets.text import Label, announce

_PROMISE = "Ask each person first. The class is held in memory until you wipe it or quit, and nothing is saved."
_LONGEST_NAME = 40
_CAUSES_SHOWN = 2


class ClassPanel(QWidget):
    wiped = Signal()
    """The rest of the lab must now forget its volunteers too."""

    def __init__(self, settings: Callable[[], Settings]) -> None:
        super().__init__()
        self._settings = settings
        self.members: dict[Modality, list[Member]] = {modality: [] for modality in Modality}
        self.scores: ClassScores | None = None
        self._m = 0
        self.banner, self.sheet = Banner(), Sheet(fitted=True)
        self.engine, self.m = EnginePicker(default_engine), SizeSlider()
        self.job, self._listing = Job(self, self._scored, self.banner.fail), Job(self, self._add, self.banner.fail)
        self.name = Entry("Name", "Name (optional)")
        self.name.setMaxLength(_LONGEST_NAME)
        self.name.returnPressed.connect(self._film)
        wipe = Button("Wipe the class", self.wipe, "danger", "remove")
        self.scenario = Segments("The impostor's key", {"stolen": "Stolen key", "own": "Own key"})
        self.summary, self._names = Label(wrap=True), Label(role="muted", wrap=True)
        self._waiting, self._pages = Placeholder("people", "", _PROMISE, widest=640), QStackedWidget()
        side = scrolling(column(self.summary, self._names, STRETCH))
        self._pages.addWidget(self._waiting)
        self._pages.addWidget(Card(row((self.sheet, 3), (side, 1)), margin=10))
        enrol, more = Button("Enrol", self._film, "primary", "add-person"), MenuButton("Add", self._ways_to_add, "down")
        top = row(self.engine, 8, (self.name, 1), enrol, more, gap=6)
        self.setLayout(column(top, self.banner, (self._pages, 1), row(self.scenario, 8, (self.m, 1), 8, wipe), gap=10))
        self.engine.picked.connect(self._change_engine)
        self.scenario.changed.connect(self._score)
        self.m.settled.connect(self._resize)
        self.sheet.job.failed.connect(self.banner.fail)
        self._show(None)

    def wipe(self) -> None:
        """Faces and voices alike."""
        for job in (self.job, self._listing):
            job.abandon()
        for members in self.members.values():
            members.clear()
        self.name.take()
        self._show(None)
        self.wiped.emit()
        self.banner.show_message(Tone.GOOD, "", "The class and every volunteer are wiped.")

    def use(self, engine: str) -> None:
        if engine != self.engine.value:
            self.engine.show_engine(engine)
            self._change_engine()

    @property
    def _class(self) -> list[Member]:
        return self.members[ENGINES[self.engine.value].modality]

    def _ways_to_add(self) -> MenuItems:
        return {
            "One person's files…": lambda: choose_files(
                self.window(), "Choose one person's files", lambda files: self._enrol(takes_of(Role.OWNER, files))
            ),
            "A folder of people…": lambda: choose_folder(self.window(), "Choose a folder of people", self._list),
            "Sample people": lambda: self._list(None),
        }

    def _list(self, folder: Path | None) -> None:
        modality = ENGINES[self.engine.value].modality
        self._listing.start(lambda _: members_of(folder, modality))

    def _film(self) -> None:
        Filming(self, self.engine.value, (Role.OWNER, Role.ATTEMPT), self._settings, self._enrol)

    def _enrol(self, takes: Mapping[Role, Take]) -> None:
        name = self.name.take().strip() or f"Person {len(self._class) + 1}"
        self._add([Member(name, takes[Role.OWNER], takes[Role.ATTEMPT])])
        self.name.setFocus()

    def _add(self, members: Sequence[Member]) -> None:
        known = {member.enrolment.files for member in self._class if member.enrolment.files}
        new = [member for member in members if member.enrolment.files not in known]
        room = LARGEST_CLASS - len(self._class)
        self._class.extend(new[:room])
        self._score()
        if len(new) > room:
            self.banner.show_message(
                Tone.WARNING, "", f"A class holds {LARGEST_CLASS}, so {len(new) - room:,} were not added."
            )

    def _change_engine(self) -> None:
        self._m = 0
        self._listing.abandon()
        self._show(None)
        self._score()

    def _resize(self) -> None:
        self._m = self.m.value
        self._score()

    def _score(self) -> None:
        members, engine, m, stolen = tuple(self._class), self.engine.value, self._m, self.scenario.value == "stolen"

        def work(task: Task) -> ClassScores:
            return score_class(members, engine, m, stolen_key=stolen, progress=task.progress)

        self.banner.hide()
        self.job.abandon()
        if members:
            self._waiting.title.setText("Working…")
            self.job.start(work)

    def _scored(self, scores: ClassScores) -> None:
        self._show(scores)
        self.m.offer(scores.m, scores.largest_m)
        if scores.left_out:
            causes = " ".join(f"{name}: {cause}" for name, cause in scores.left_out[:_CAUSES_SHOWN])
            self.banner.show_message(
                Tone.WARNING, f"This engine cannot use {counted(len(scores.left_out), 'person', 'people')}", causes
            )

    def _show(self, scores: ClassScores | None) -> None:
        self.scores, matrix = scores, scores.matrix if scores else None
        self._pages.setCurrentIndex(int(matrix is not None))
        self._waiting.title.setText("Enrol one more person" if self._class else "Enrol the class")
        self.sheet.show_figures([matrix] if matrix else [])
        self.summary.setText(matrix.summary if matrix else "")
        self._names.setText("\n".join(f"{at}  {name}" for at, name in enumerate(matrix.names if matrix else (), 1)))
        self.m.setEnabled(matrix is not None)
        announce(self, self.summary.text())
