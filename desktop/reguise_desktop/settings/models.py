"""The neural models: what they gain in measured terms, and getting them."""

from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from reguise import ENGINES, MODELS, Modality, Model, miss_rate
from reguise.errors import Cancelled, ReguiseError
from reguise_desktop.jobs import Job, Task
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.dialogs import choose_folder
from reguise_desktop.widgets.icons import Icon
from reguise_desktop.widgets.layout import STRETCH, Card, add, clear, column, holder, row
from reguise_desktop.widgets.notices import Banner, Progress
from reguise_desktop.widgets.text import Label, restyle


class Models(QWidget):
    def __init__(self, forward: Button | None = None) -> None:
        """`forward` is the first start's way on, which says what going on would mean."""
        super().__init__()
        self._forward = forward
        self.banner, self._list = Banner(), column(gap=7)
        self.job = Job(self, self._succeeded, self._failed)
        self.download = Button("Download", self._download, "primary", "download")
        bring = Button("Import from a folder…", lambda: choose_folder(self, "Models", self.bring_in), icon="folder")
        self._buttons, self._progress = holder(row(self.download, bring, STRETCH)), Progress(self.job)
        self.job.busy.connect(self._follow)
        self._progress.cancel.clicked.connect(self._give_up)
        cards = row((_comparison(), 6), (Card(self._list, STRETCH, margin=14), 5), gap=12)
        self.setLayout(column(cards, self._buttons, self._progress, self.banner))
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def bring_in(self, folder: Path) -> None:
        self._progress.label.setText("Checking the files…")
        self.job.start(lambda _: _import(folder))

    def _download(self) -> None:
        self._progress.label.setText("Downloading from huggingface.co…")
        self.job.start(_download)

    def _give_up(self) -> None:
        """At once: a network that never answers would keep the job from noticing."""
        self.job.abandon()
        self._failed(Cancelled())

    def _follow(self, busy: bool) -> None:
        self.banner.hide()
        self._buttons.setVisible(not busy)
        if self._forward:
            self._forward.setDisabled(busy)
        if busy:
            self._progress.cancel.setFocus()

    def _refresh(self) -> None:
        clear(self._list)
        for model in MODELS:
            mark = Icon("good", Tone.GOOD) if model.installed else Icon("download")
            state = "installed" if model.installed else f"{model.size / 1e6:.1f} MB"
            words = Label(model.purpose.capitalize()), Label(f"{model.name} · {model.licence} · {state}", "small")
            add(self._list, row(mark, (column(*words, gap=0), 1), gap=10))
        missing = _missing()
        self.download.relabel(f"Download ({sum(model.size for model in missing) / 1e6:.0f} MB)")
        self.download.setVisible(bool(missing))
        self.setFocusProxy(self.download if missing else self._forward or self._buttons)
        if self._forward:
            self._forward.relabel("Go on with the built-in engines" if missing else "Continue")
            restyle(self._forward, role="" if missing else "primary")

    def _succeeded(self, refusals: list[str]) -> None:
        self._refresh()
        self.setFocus()
        if missing := _missing():
            names = ", ".join(model.name for model in missing)
            self.banner.tell(Tone.WARNING, f"Still missing: {names}", " ".join(refusals))
        else:
            self.banner.tell(Tone.GOOD, "The models are installed", "New enrolments use the neural engines.")

    def _failed(self, error: ReguiseError) -> None:
        self._refresh()
        self.setFocus()
        self.banner.fail(error)


def _comparison() -> Card:
    grid = QGridLayout()
    grid.setVerticalSpacing(6)
    grid.setHorizontalSpacing(18)
    lines = (
        ("Neural models", "neural", False),
        ("Built in", "builtin", False),
        ("Built in, with PIN", "builtin", True),
    )
    for across, modality in enumerate(Modality, 1):
        grid.addWidget(Label(modality.capitalize(), "small"), 0, across)
        for down, (_, kind, with_pin) in enumerate(lines, 1):
            figure = Label(
                miss_rate(ENGINES[f"{modality}-{kind}"], with_pin).replace("about ", ""), "strong" * (down == 1)
            )
            figure.setProperty("tone", "good" * (down == 1))
            grid.addWidget(figure, down, across)
    for down, (title, _, _) in enumerate(lines, 1):
        grid.addWidget(Label(title), down, 0)
    note = "Measured on public data, at 1 false match in 10,000, or 1 in 100 for an impostor who knows the PIN."
    return Card(
        Label("Real attempts turned away", "strong"), grid, STRETCH, Label(note, "small", wrap=True), gap=6, margin=14
    )


def _missing() -> list[Model]:
    return [model for model in MODELS if not model.installed]


def _download(task: Task) -> list[str]:
    from reguise import download

    missing, done = _missing(), 0
    total = sum(model.size for model in missing)

    def advance(fraction: float) -> None:
        task.progress((done + fraction * model.size) / total)

    for model in missing:
        download(model, advance)
        done += model.size
    return []


def _import(folder: Path) -> list[str]:
    from reguise import import_folder

    return import_folder(folder).refusals
