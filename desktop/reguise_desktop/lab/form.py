"""What can be set in one experiment."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QSpinBox, QWidget

from reguise.errors import Cause, UsageError
from reguise.frontend import ENGINES, Modality
from reguise.lab import SCHEME_TITLES, CurveChoice, Experiment, Number, Reads, Setup, is_vectors
from reguise_desktop.widgets.controls import Button, Choice
from reguise_desktop.widgets.dialogs import choose_file, choose_folder
from reguise_desktop.widgets.layout import STRETCH, add, column, row
from reguise_desktop.widgets.text import Label, NameLabel, tooltip

_BOX_WIDTH = 104
_BROWSE = "browse"
OPERATOR_ONLY = Cause(
    "scheme-needs-operator", "A scheme of your own is a program, so only the operator may run one. Unlock the window."
)


class SharedChoices(QObject):
    """What all the panels share: a folder or a file of vectors for each modality, and a scheme of the user's own."""

    changed = Signal()

    def __init__(self, operator: Callable[[], bool]) -> None:
        super().__init__()
        self.operator = operator
        self.data: dict[Modality, Path | None] = {}
        """None stands for the samples."""
        self.scheme: Path | None = None

    def choose(self, modality: Modality, data: Path | None) -> None:
        self.data[modality] = data
        self.changed.emit()


class ExperimentForm(QWidget):
    changed = Signal()
    refused = Signal(object)

    def __init__(self, experiment: Experiment, sources: SharedChoices) -> None:
        super().__init__()
        self._experiment, self._sources = experiment, sources
        self.setLayout(lines := column(gap=6))
        installed = [name for name in experiment.engines if ENGINES[name].installed]
        self.engine, self.scheme = Choice("Engine", {name: name for name in installed}), Choice("Scheme")
        self.curves: list[CurveChoice] = []
        self._data, self._samples = NameLabel(role="strong"), Button("Use samples", lambda: self._choose(None), "link")
        self._listed, self._clear = Label(role="small", wrap=True), Button("Clear", self.clear_curves, "link")
        self._data.setMinimumHeight(self._samples.sizeHint().height())
        if experiment.engines:
            folder = Button("Folder…", lambda: choose_folder(self, "Choose a folder of people's folders", self._choose))
            vectors = Button("Vectors…", lambda: choose_file(self, "Choose vectors: .csv or .npz", self._choose))
            add(
                lines, row((self._data, 1), self._samples, gap=6), row(folder, vectors, gap=6), self.engine, self.scheme
            )
            vectors.setVisible(experiment.takes_vectors)
            self.scheme.setVisible(bool(experiment.schemes))
            self.engine.currentIndexChanged.connect(self._follow)
            self.scheme.currentIndexChanged.connect(self._pick_scheme)
            sources.changed.connect(self._follow)
            self._follow()
        self.boxes = {number.name: _box(number) for number in experiment.numbers}
        for number, box in zip(experiment.numbers, self.boxes.values(), strict=True):
            add(lines, row((Label(number.label, wrap=True), 1), box))
            box.valueChanged.connect(lambda _: self.changed.emit())
            if number.name == "m" and experiment.reads is Reads.SEVERAL:
                add(lines, row(Button("Add as a curve", self._add_curve), STRETCH, self._clear, gap=0), self._listed)
                self._list_curves()

    def setup(self) -> Setup:
        """Raises `UsageError`, as when the chosen folder has gone."""
        for box in self.boxes.values():
            box.interpretText()
        numbers, now = {name: box.value() for name, box in self.boxes.items()}, self._current()
        if any(isinstance(each.scheme, Path) for each in (now, *self.curves)) and not self._sources.operator():
            raise UsageError(OPERATOR_ONLY)
        scheme = now.scheme if self._experiment.schemes else None
        return self._experiment.setup(now.data, now.engine, scheme, self.curves, **numbers)

    def _current(self) -> CurveChoice:
        if not self._experiment.engines:
            return CurveChoice()
        data = self._sources.data.get(self._modality)
        engine = "" if is_vectors(data) else self.engine.currentData()
        m = int(self.boxes["m"].value()) if "m" in self.boxes else 0
        if not self._experiment.schemes:
            return CurveChoice(data, engine, m=m)
        scheme = self.scheme.currentData()
        return CurveChoice(data, engine, scheme if scheme in self._experiment.schemes else Path(scheme), m)

    @property
    def _modality(self) -> Modality:
        return ENGINES[self.engine.currentData()].modality

    def _choose(self, data: Path | None) -> None:
        self._sources.choose(self._modality, data)

    def _follow(self) -> None:
        data, own = self._sources.data.get(self._modality), self._sources.scheme
        self._data.setText(data.name if data else f"Sample {self._modality}s")
        self._data.setToolTip(tooltip(str(data or "")))
        self._samples.setVisible(data is not None)
        self.engine.setVisible(self.engine.count() > 1 and not is_vectors(data))
        schemes = {name: SCHEME_TITLES[name] for name in self._experiment.schemes}
        schemes |= {str(own): own.name} if own else {}
        with QSignalBlocker(self.scheme):
            self.scheme.offer(schemes | {_BROWSE: "Your own scheme…"}, self.scheme.currentData())
        self._scheme_before = self.scheme.currentIndex()
        self.changed.emit()

    def _pick_scheme(self) -> None:
        if self.scheme.currentData() != _BROWSE:
            self._scheme_before = self.scheme.currentIndex()
            self.changed.emit()
            return
        with QSignalBlocker(self.scheme):
            self.scheme.setCurrentIndex(self._scheme_before)
        if self._sources.operator():
            choose_file(self, "Choose your scheme, a Python file that will be run", self._adopt_scheme)
        else:
            self.refused.emit(UsageError(OPERATOR_ONLY))

    def _adopt_scheme(self, path: Path) -> None:
        self._sources.scheme = path
        self._sources.changed.emit()
        self.scheme.setCurrentIndex(self.scheme.findData(str(path)))

    def _add_curve(self) -> None:
        self.boxes["m"].interpretText()
        if (curve := self._current()) not in self.curves:
            self.curves.append(curve)
        self._list_curves()

    def clear_curves(self) -> None:
        self.curves = []
        self._list_curves()

    def _list_curves(self) -> None:
        self._listed.setText("\n".join(map(_named, self.curves)) or "With none added, these choices are run.")
        self._clear.setEnabled(bool(self.curves))
        self.changed.emit()


def _named(curve: CurveChoice) -> str:
    scheme = curve.scheme.name if isinstance(curve.scheme, Path) else SCHEME_TITLES[str(curve.scheme)]
    data, size = curve.data.name if curve.data else "", f"M = {curve.m}" if curve.m else ""
    return ", ".join(filter(None, (data, curve.engine, scheme, size)))


def _box(number: Number) -> QSpinBox | QDoubleSpinBox:
    box: QSpinBox | QDoubleSpinBox
    if number.whole:
        box = QSpinBox(minimum=int(number.least), maximum=int(number.most), value=int(number.default))
    else:
        box = QDoubleSpinBox(decimals=2 if number.least >= 0.01 else 5)
        box.setRange(number.least, number.most)
        box.setSingleStep(min(0.05, number.default) if number.most < 1 else 1.0)
        box.setValue(number.default)
    if number.usual_at_zero:
        box.setSpecialValueText("Usual")
    box.setAccessibleName(number.label)
    box.setToolTip(tooltip(number.meaning))
    box.setKeyboardTracking(False)
    box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    box.setFixedWidth(_BOX_WIDTH)
    return box
