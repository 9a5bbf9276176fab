"""Controls that several of the lab's panels share."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtWidgets import QSlider, QWidget

from reguise.frontend import ENGINES, Modality
from reguise_desktop.widgets.controls import Choice, Segments
from reguise_desktop.widgets.layout import row
from reguise_desktop.widgets.text import Label

_SETTLE_MS = 80


class EnginePicker(QWidget):
    """Face or voice, and one of the installed engines for it."""

    picked = Signal(str)

    def __init__(self, first: Callable[[Modality], str]) -> None:
        """`first` names the engine to start from in each modality."""
        super().__init__()
        self._last = {modality: first(modality) for modality in Modality}
        self.modality = Segments("Face or voice", {each.value: each.title() for each in Modality})
        self.choice = Choice("Engine")
        self.setLayout(row(self.modality, self.choice))
        self.show_engine(self._last[Modality.FACE])
        self.modality.changed.connect(lambda modality: self._pick(self._last[Modality(modality)]))
        self.choice.currentIndexChanged.connect(lambda _: self._pick(self.value))

    @property
    def value(self) -> str:
        return str(self.choice.currentData())

    def show_engine(self, name: str) -> None:
        modality = ENGINES[name].modality
        self._last[modality] = name
        names = {each.name: each.name for each in ENGINES.values() if each.modality is modality and each.installed}
        with QSignalBlocker(self.modality), QSignalBlocker(self.choice):
            self.modality.choose(modality)
            self.choice.offer(names, name)

    def _pick(self, name: str) -> None:
        self.show_engine(name)
        self.picked.emit(name)


class SizeSlider(QWidget):
    """M, which is reported once the handle rests."""

    settled = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.slider, self._label = QSlider(Qt.Orientation.Horizontal), Label("M")
        self.slider.setAccessibleName("M, the dimensions after projection")
        self.setLayout(row(self._label, (self.slider, 1)))
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settle.timeout.connect(self.settled)
        self.slider.valueChanged.connect(self._slid)

    @property
    def value(self) -> int:
        return self.slider.value()

    def offer(self, m: int, most: int) -> None:
        self._settle.stop()
        with QSignalBlocker(self.slider):
            self.slider.setRange(min(2, m), most)
            self.slider.setValue(m)
        self._name()

    def _slid(self) -> None:
        self._name()
        self._settle.start()

    def _name(self) -> None:
        self._label.setMinimumWidth(self._label.fontMetrics().horizontalAdvance("M = 000"))
        self._label.setText(f"M = {self.value}")
