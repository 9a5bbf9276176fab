"""Who plays the owner and the impostor, which the live panel and the presenter share."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from reguise.frontend import ENGINES, Modality, Settings
from reguise.lab import Demonstration, Role, Take, papers_engine, sample_takes, takes_of
from reguise_desktop.jobs import Job
from reguise_desktop.lab.controls import EnginePicker
from reguise_desktop.lab.filming import Filming
from reguise_desktop.widgets.controls import MenuButton, MenuItems
from reguise_desktop.widgets.dialogs import choose_files
from reguise_desktop.widgets.layout import STRETCH, row

Takes = Mapping[Role, Take]


class Cast(QObject):
    """A change takes effect only if the engine can use everyone, so nobody is ever dropped unannounced."""

    changed = Signal()
    failed = Signal(object)

    def __init__(self, parent: QObject, settings: Callable[[], Settings]) -> None:
        super().__init__(parent)
        self.settings = settings
        self.staged: Demonstration | None = None
        self.engine = papers_engine(Modality.FACE)
        self._takes: dict[Modality, Takes] = {modality: {} for modality in Modality}
        self._samples = dict.fromkeys((Role.OWNER, Role.IMPOSTOR), 0)
        self.job = Job(self, self._adopt, self.failed.emit)

    def begin(self) -> None:
        if not (self.staged or self.job.running):
            self.stage(self.engine)

    def stage(self, engine: str, takes: Takes | None = None) -> None:
        everyone = {**self._takes[ENGINES[engine].modality], **(takes or {})}
        self.job.start(lambda _: (Demonstration.staged(engine, everyone), everyone))

    def next_sample(self, role: Role) -> None:
        self._samples[role] += 1
        modality = ENGINES[self.engine].modality
        takes = sample_takes(modality, *self._samples.values())
        impostor = self._takes[modality].get(Role.IMPOSTOR)
        if role is Role.IMPOSTOR:
            takes = {role: takes[role]}
        elif impostor and not impostor.is_sample:  # A sample moves on with the owner, lest they be the same person.
            del takes[Role.IMPOSTOR]
        self.stage(self.engine, takes)

    def forget(self) -> None:
        self.job.abandon()
        self.staged, self._takes = None, {modality: {} for modality in Modality}
        self._samples = dict.fromkeys(self._samples, 0)
        self.changed.emit()

    def _adopt(self, outcome: tuple[Demonstration, Takes]) -> None:
        self.staged, takes = outcome
        self.engine = self.staged.engine.name
        self._takes[self.staged.engine.modality] = takes
        self.changed.emit()


class CastBar(QWidget):
    """The engine, and a menu for each role."""

    def __init__(self, cast: Cast) -> None:
        super().__init__()
        self._cast = cast
        self.engine = EnginePicker(papers_engine)
        roles = (MenuButton(role.title(), partial(self._menu, role), "down") for role in Role)
        self.setLayout(row(self.engine, STRETCH, *roles, gap=6))
        self.engine.picked.connect(cast.stage)
        cast.changed.connect(self._follow)
        cast.failed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        self.engine.show_engine(self._cast.engine)

    def _menu(self, role: Role) -> MenuItems:
        cast, engine = self._cast, self.engine.value
        roles = (Role.OWNER, Role.ATTEMPT) if role is Role.OWNER else (role,)
        title = "Choose the owner's files: the last is their attempt" if role is Role.OWNER else f"Choose the {role}"
        return {
            "Volunteer": lambda: Filming(self, engine, roles, cast.settings, lambda takes: cast.stage(engine, takes)),
            "Files…": lambda: choose_files(
                self.window(), title, lambda files: cast.stage(engine, takes_of(role, files))
            ),
            **({} if role is Role.ATTEMPT else {"Next sample": lambda: cast.next_sample(role)}),
        }
