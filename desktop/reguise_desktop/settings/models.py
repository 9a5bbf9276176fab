"""The models: what they gain in measured terms, and getting them."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from reguise import frontend
from reguise.errors import Cancelled, ReguiseError
from reguise.frontend import Modality, Model, ModelState, choices, miss_rate
from reguise_desktop.jobs import Job
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.dialogs import choose_folder
from reguise_desktop.widgets.icons import Icon
from reguise_desktop.widgets.layout import STRETCH, Card, add, clear, column, holder, row
from reguise_desktop.widgets.notices import Banner, Progress
from reguise_desktop.widgets.text import Label, restyle

if TYPE_CHECKING:
    from reguise.frontend import Installed

_MARKS = {
    ModelState.OK: ("good", Tone.GOOD),
    ModelState.MISSING: ("download", Tone.MUTED),
    ModelState.DAMAGED: ("bad", Tone.BAD),
}
_COMPARED = {"With the models": (True, False), "Built in": (False, False), "Built in, with a PIN": (False, True)}
"""Whether each row's engines need the models, and whether they have a PIN."""

Cell = tuple[str, Modality]


class Models(QWidget):
    def __init__(self, forward: Button | None = None) -> None:
        """`forward` is the first start's way on, which says what going on would mean."""
        super().__init__()
        self._forward = forward
        self.banner, self._list = Banner(), column(gap=7)
        self.job = Job(self, self._check, self._failed)
        self._checking = Job(self, lambda checked: self._checked(*checked), self.banner.fail)
        self.download = Button("Download", self._download, "primary", "download")
        bring = Button("Import from a folder…", lambda: choose_folder(self, "Models", self.bring_in), icon="folder")
        self._buttons, self._progress = holder(row(self.download, bring, STRETCH)), Progress(self.job)
        self.job.busy.connect(self._follow)
        self._progress.cancel.clicked.connect(self._give_up)
        self._rates = {
            (title, modality): Label(role="strong" if downloaded else "")
            for title, (downloaded, _) in _COMPARED.items()
            for modality in Modality
        }
        cards = row((_comparison(self._rates), 1), (Card(self._list, STRETCH, margin=14), 1), gap=12)
        self.setLayout(column(self.banner, cards, self._buttons, self._progress))
        self.download.hide()
        self.setFocusProxy(bring)

    def showEvent(self, event: QShowEvent) -> None:
        self._check()

    def bring_in(self, folder: Path) -> None:
        self._progress.label.setText("Checking the files…")
        self.job.start(lambda _: frontend.import_folder(folder))

    def _download(self) -> None:
        self._progress.label.setText("Downloading from huggingface.co…")
        self.job.start(lambda task: frontend.download_missing(task.progress))

    def _give_up(self) -> None:
        """At once: a network that never answers would keep the job from noticing."""
        self.job.abandon()
        self._failed(Cancelled())

    def _follow(self, busy: bool) -> None:
        self.banner.hide()
        self._buttons.setVisible(not busy)
        if self._forward:
            self._forward.setDisabled(busy)
        (self._progress.cancel if busy else self).setFocus()

    def _check(self, installed: Installed | None = None) -> None:
        """A file that is there may be damaged, so each is read."""
        self._checking.start(lambda _: (frontend.model_states(), _miss_rates(), installed))

    def _checked(self, states: dict[Model, ModelState], rates: dict[Cell, str], installed: Installed | None) -> None:
        for cell, rate in rates.items():
            self._rates[cell].setText(rate)
        clear(self._list)
        for model, state in states.items():
            status = {ModelState.OK: "installed", ModelState.DAMAGED: "damaged"}.get(
                state, f"{model.size / 1e6:.1f} MB"
            )
            words = Label(model.purpose.capitalize()), Label(f"{model.name} · {model.licence} · {status}", "small")
            add(self._list, row(Icon(*_MARKS[state]), (column(*words, gap=0), 1), gap=10))
        wanted = [model for model, state in states.items() if state is not ModelState.OK]
        self.download.relabel(f"Download ({max(1, sum(model.size for model in wanted) / 1e6):.0f} MB)")
        self.download.setVisible(bool(wanted))
        if self._forward:
            self._forward.relabel("Go on with the built-in engines" if wanted else "Continue")
            restyle(self._forward, role="" if wanted else "primary")
            (self.download if wanted else self._forward).setFocus()
        damaged = ", ".join(model.name for model in wanted if states[model] is ModelState.DAMAGED)
        if installed and wanted:
            names = ", ".join(model.name for model in wanted)
            self.banner.show_causes(Tone.WARNING, f"Still missing: {names}", *installed.problems[:1])
        elif installed:
            self.banner.show_message(Tone.GOOD, "The models are installed", "New enrolments use them.")
        elif damaged and not self.banner.text:
            self.banner.show_message(
                Tone.BAD, f"Damaged: {damaged}", "Nothing that needs it works until you get it again."
            )

    def _failed(self, error: ReguiseError) -> None:
        self.banner.fail(error)
        self._check()


def _miss_rates() -> dict[Cell, str]:
    """For a job, since it imports NumPy."""

    def rate(modality: Modality, downloaded: bool, with_pin: bool) -> str:
        listing = next(listing for listing in choices(modality) if bool(listing.models) == downloaded)
        return miss_rate(listing, with_pin).removeprefix("about ")

    return {(title, modality): rate(modality, *how) for title, how in _COMPARED.items() for modality in Modality}


def _comparison(rates: dict[Cell, Label]) -> Card:
    grid = QGridLayout()
    grid.setVerticalSpacing(6)
    grid.setHorizontalSpacing(16)
    for down, title in enumerate(_COMPARED, 1):
        grid.addWidget(Label(title), down, 0)
    for across, modality in enumerate(Modality, 1):
        grid.addWidget(Label(modality.capitalize(), "small"), 0, across)
        for down, title in enumerate(_COMPARED, 1):
            grid.addWidget(rates[title, modality], down, across)
    note = "Measured on public data, at 1 false match in 10,000, or 1 in 100 for an impostor who knows the PIN."
    return Card(
        Label("Real attempts turned away", "strong"), grid, STRETCH, Label(note, "small", wrap=True), gap=6, margin=14
    )
