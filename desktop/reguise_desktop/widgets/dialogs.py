"""Questions and file choosers. None of them blocks: each calls back with the answer."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QWidget

from reguise.errors import UsageError
from reguise_desktop.jobs import Job
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.layout import STRETCH, Item, add, column, row
from reguise_desktop.widgets.notices import Banner
from reguise_desktop.widgets.text import Label

_WIDTH = 460


class Question(QDialog):
    """`go` is the button that agrees. Connect it to `accept`, or to a check that leads there."""

    def __init__(self, parent: QWidget, title: str, detail: str, verb: str, *, role: str) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Reguise")
        self.setAccessibleName(title)
        self.cancel, self.go = Button("Cancel", self.reject), Button(verb, None, role)
        words = Label(role="muted", wrap=True)
        self._body = column(Label(title, "heading", wrap=True), words)
        words.say(detail)
        self.setLayout(column(self._body, STRETCH, row(STRETCH, self.cancel, self.go), gap=18, margin=24))
        self.setFixedWidth(_WIDTH)

    def put(self, *items: Item) -> None:
        """Add something between the words and the buttons."""
        add(self._body, *items)

    def event(self, event: QEvent) -> bool:
        """Qt does not grow a window to fit wrapped text."""
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Show):
            self.setFixedHeight(self.heightForWidth(_WIDTH))
        return super().event(event)


class FormQuestion(Question):
    """A question whose answer the station may refuse, in which case it says why and stays open.

    `read` takes the answer from the fields, and gives the work that acts on it. It may raise `UsageError`.
    """

    def __init__(
        self,
        parent: QWidget,
        title: str,
        detail: str,
        verb: str,
        *fields: Item,
        read: Callable[[], Callable[[], object]],
    ) -> None:
        super().__init__(parent, title, detail, verb, role="primary")
        self._read, self._banner = read, Banner()
        self.job = Job(self, self.accept, self._banner.fail)
        self.put(*fields, self._banner)
        self.job.busy.connect(self.go.setDisabled)
        self.go.clicked.connect(self.submit)
        self.go.setDefault(True)
        order = self.findChildren(QLineEdit)
        (order[0] if order else self.go).setFocus()

    def submit(self) -> None:
        if self.job.running:
            return
        try:
            work = self._read()
        except UsageError as error:
            self._banner.fail(error)
        else:
            self.job.start(lambda _: work())


def confirm(parent: QWidget, title: str, detail: str, verb: str, then: Callable[[], object]) -> None:
    """Ask before destroying something. Enter cancels."""
    question = Question(parent, title, detail, verb, role="danger")
    question.go.clicked.connect(question.accept)
    question.accepted.connect(then)
    question.cancel.setFocus()
    question.open()


def explain(parent: QWidget, title: str, detail: str) -> None:
    note = Question(parent, title, detail, "Close", role="primary")
    note.cancel.hide()
    note.go.clicked.connect(note.accept)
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
