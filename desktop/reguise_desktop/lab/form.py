"""What can be set in one experiment."""

from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QSpinBox, QWidget

from reguise.engines.catalogue import ENGINES, Modality
from reguise.lab.catalogue import Experiment, Number, Setup
from reguise_desktop.widgets.controls import Button, Choice
from reguise_desktop.widgets.dialogs import choose_folder
from reguise_desktop.widgets.layout import add, column, row
from reguise_desktop.widgets.text import Label, NameLabel, tooltip

_BOX_WIDTH = 104


class Folders(QObject):
    """The folder of faces and the folder of voices, which all the panels share. With none, the sample media."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.chosen: dict[Modality, Path | None] = {}

    def choose(self, modality: Modality, folder: Path | None) -> None:
        self.chosen[modality] = folder
        self.changed.emit()


class Form(QWidget):
    changed = Signal()

    def __init__(self, experiment: Experiment, folders: Folders) -> None:
        super().__init__()
        self._experiment, self._folders = experiment, folders
        self.setLayout(lines := column(gap=6))
        self.engine = Choice("Engine", {name: name for name in experiment.engines})
        self._folder = NameLabel(role="strong")
        self._samples = Button("Use samples", lambda: self._choose(None), "link")
        self._folder.setMinimumHeight(self._samples.sizeHint().height())
        browse = Button("Choose a folder…", self._browse, icon="folder")
        if experiment.engines:
            add(lines, row((self._folder, 1), self._samples, gap=6), browse, self.engine)
            self.engine.setVisible(len(experiment.engines) > 1)
            self.engine.currentIndexChanged.connect(self._name_folder)
            folders.changed.connect(self._name_folder)
            self._name_folder()
        self.boxes = {number.name: _box(number) for number in experiment.numbers}
        for number, box in zip(experiment.numbers, self.boxes.values(), strict=True):
            add(lines, row((Label(number.label, wrap=True), 1), box))
            box.valueChanged.connect(lambda _: self.changed.emit())

    def setup(self) -> Setup:
        for box in self.boxes.values():
            box.interpretText()
        folder = self._folders.chosen.get(self._modality) if self._experiment.engines else None
        numbers = {name: box.value() for name, box in self.boxes.items()}
        return self._experiment.setup(folder, self.engine.currentData(), **numbers)

    @property
    def _modality(self) -> Modality:
        return ENGINES[self.engine.currentData()].modality

    def _browse(self) -> None:
        choose_folder(self, "Choose a folder that holds a folder for each person", self._choose)

    def _choose(self, folder: Path | None) -> None:
        self._folders.choose(self._modality, folder)

    def _name_folder(self) -> None:
        folder = self._folders.chosen.get(self._modality)
        self._folder.setText(folder.name if folder else f"Sample {self._modality}s")
        self._folder.setToolTip(tooltip(str(folder or "")))
        self._samples.setVisible(folder is not None)


def _box(number: Number) -> QSpinBox | QDoubleSpinBox:
    box: QSpinBox | QDoubleSpinBox
    if number.whole:
        box = QSpinBox(minimum=int(number.least), maximum=int(number.most), value=int(number.default))
    else:
        step = 0.05 if number.most < 1 else 1.0
        box = QDoubleSpinBox(minimum=number.least, maximum=number.most, value=number.default, singleStep=step)
    if number.name == "enroll":
        box.setSpecialValueText("Usual")
    box.setAccessibleName(number.label)
    box.setToolTip(tooltip(number.meaning))
    box.setKeyboardTracking(False)
    box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    box.setFixedWidth(_BOX_WIDTH)
    return box
