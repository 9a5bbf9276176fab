"""Questions and file choosers. None of them blocks: each calls back with the answer."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QWidget

from reguise.errors import Cancelled, ReguiseError, UsageError
from reguise_desktop.jobs import Job, Task
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.layout import STRETCH, Item, add, column, row
from reguise_desktop.widgets.notices import Banner, Bar
from reguise_desktop.widgets.text import Label

_WIDTH = 460


class Question(QDialog):
    """`go` is the button that agrees."""

    def __init__(self, parent: QWidget, title: str, detail: str, verb: str, *, role: str, width: int = _WIDTH) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Reguise")
        self.setAccessibleName(title)
        self.cancel, self.go = Button("Cancel", self.reject), Button(verb, self._agree, role)
        words = Label(role="muted", wrap=True)
        self._body = column(Label(title, "heading", wrap=True), words)
        words.say(detail)
        self.setLayout(column(self._body, STRETCH, row(STRETCH, self.cancel, self.go), gap=18, margin=24))
        self.setFixedWidth(width)

    def put(self, *items: Item) -> None:
        """Add something between the words and the buttons."""
        add(self._body, *items)

    def _agree(self) -> None:
        self.accept()

    def event(self, event: QEvent) -> bool:
        """Qt does not grow a window to fit wrapped text."""
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Show):
            self.setFixedHeight(self.heightForWidth(self.width()))
        return super().event(event)


class Form(QWidget):
    """Fields, the job that acts on them, and what went wrong.

    `read` takes what is in the fields, and gives the job's work. It may raise `UsageError`.
    """

    def __init__(self, *fields: Item, read: Callable[[], Callable[[Task], object]]) -> None:
        super().__init__()
        self._read, self.banner, bar = read, Banner(), Bar("Working")
        self.job = Job(self, failed=self._failed)
        self.setLayout(column(*fields, bar, self.banner))
        self.setFocusProxy(self.findChildren(QLineEdit)[0])
        bar.hide()
        self.job.busy.connect(bar.show_busy)
        self.job.progressed.connect(bar.advance)

    def submit(self) -> None:
        if self.job.running:
            return
        try:
            work = self._read()
        except UsageError as error:
            self._failed(error)
        else:
            self.banner.hide()
            self.job.start(work)

    def _failed(self, error: ReguiseError) -> None:
        self.banner.fail(error)


class FormQuestion(Question):
    """Stays open until its form's work succeeds, and then gives `then` the result."""

    def __init__(
        self, parent: QWidget, title: str, detail: str, verb: str, form: Form, then: Callable[[Any], object]
    ) -> None:
        super().__init__(parent, title, detail, verb, role="primary")
        self._form = form
        self.put(form)
        form.job.succeeded.connect(self.accept)
        form.job.succeeded.connect(then)
        form.job.failed.connect(self._failed)
        self.go.setDefault(True)
        form.setFocus()

    def _agree(self) -> None:
        self._form.submit()

    def reject(self) -> None:
        """Work that has begun is only asked to stop. If it finishes anyway, `then` still gets the result."""
        if self._form.job.running:
            self._form.job.cancel()
        else:
            super().reject()

    def _failed(self, error: ReguiseError) -> None:
        if isinstance(error, Cancelled):
            self.reject()


def confirm(parent: QWidget, title: str, detail: str, verb: str, then: Callable[[], object]) -> None:
    """Ask before destroying something. Enter cancels."""
    question = Question(parent, title, detail, verb, role="danger")
    question.accepted.connect(then)
    question.cancel.setFocus()
    question.open()


def explain(parent: QWidget, title: str, detail: str) -> None:
    note = Question(parent, title, detail, "Close", role="primary")
    note.cancel.hide()
    note.open()


def choose_files(parent: QWidget, title: str, then: Callable[[list[Path]], object]) -> None:
    """Any file is offered, since what it holds counts and its extension does not."""
    _chooser(parent, title, QFileDialog.FileMode.ExistingFiles, then).open()


def choose_file(parent: QWidget, title: str, then: Callable[[Path], object]) -> None:
    _chooser(parent, title, QFileDialog.FileMode.ExistingFile, lambda paths: then(paths[0])).open()


def choose_folder(parent: QWidget, title: str, then: Callable[[Path], object]) -> None:
    _chooser(parent, title, QFileDialog.FileMode.Directory, lambda paths: then(paths[0])).open()


def choose_new_file(parent: QWidget, title: str, suggested: str, then: Callable[[Path], object]) -> None:
    chooser = _chooser(parent, title, QFileDialog.FileMode.AnyFile, lambda paths: then(paths[0]))
    chooser.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    chooser.setDefaultSuffix(Path(suggested).suffix)
    chooser.selectFile(suggested)
    chooser.open()


def choose_export(parent: QWidget, title: str, suggested: str, job: Job, export: Callable[[Path], object]) -> None:
    """Have a file chosen, and `job` write it. The job gives the path."""

    def write(path: Path) -> Path:
        export(path)
        return path

    choose_new_file(parent, title, suggested, lambda path: job.start(lambda _: write(path)))


def _chooser(
    parent: QWidget, title: str, mode: QFileDialog.FileMode, then: Callable[[list[Path]], object]
) -> QFileDialog:
    chooser = QFileDialog(parent, title)
    chooser.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    chooser.setFileMode(mode)
    # Verify is open to anyone, and Qt's own dialog would let them delete or rename the station's files.
    chooser.setOption(QFileDialog.Option.ReadOnly, mode != QFileDialog.FileMode.AnyFile)
    chooser.accepted.connect(lambda: then([Path(name) for name in chooser.selectedFiles()]))
    return chooser
