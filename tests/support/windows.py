"""Using a window as a person would: by what its controls are called, and by what it says."""

import csv
import os
import time

from PySide6.QtCore import QAbstractTableModel, QEventLoop, QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QAccessible, QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QLabel,
    QLineEdit,
    QMenu,
    QTextBrowser,
    QWidget,
)

from reguise_desktop.shell.routes import ROUTES

OPERATOR = "the operator's words"
PATIENCE_SECONDS = float(os.environ.get("REGUISE_TEST_PATIENCE", 60))
looks = [0]
"""How many times a test has looked for what it awaits."""


def until(condition, what=lambda: ""):
    """Run the event loop until `condition` gives something, and return that."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := look(condition)):
        assert time.monotonic() < deadline, f"Gave up waiting. {what()}"
        pause(5)
    return found


def look(condition):
    looks[0] += 1
    return condition()


def settle():
    """Let the layouts finish, however slow the machine. Each level of them asks for the next by an event."""
    for _ in range(12):
        QApplication.processEvents()


def pause(milliseconds):
    """`QTest.qWait` would keep Python's lock from the jobs."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, lambda: loop.quit())  # Given the method itself, PySide leaks a little.
    loop.exec()


class User:
    """Each step waits for its control to be on the screen and enabled."""

    def __init__(self, window):
        self.window = window

    @property
    def top(self):
        """The open dialog, or else the window."""
        return [self.window, *(each for each in self.window.findChildren(QDialog) if each.isVisible())][-1]

    def words(self):
        return "\n".join(label.text() for label in self.top.findChildren(QLabel) if label.isVisible())

    def sees(self, text):
        return until(lambda: text in self.words(), lambda: f"{text!r} is not in:\n{self.words()}")

    def find(self, kind, *names):
        def found():
            usable = (each for each in self.top.findChildren(kind) if each.isVisible() and each.isEnabled())
            named = [each for each in usable if (each.accessibleName() or getattr(each, "text", str)()) in names]
            return named and named[-1]

        return until(found, lambda: f"No {names} beside:\n{self.words()}")

    def clicks(self, *names):
        for name in names:
            button = self.find(QAbstractButton, name)
            QTest.mouseClick(button, Qt.MouseButton.LeftButton, pos=QPoint(10, button.height() // 2))

    def types(self, name, text, enter=False):
        entry = self.find(QLineEdit, name)
        entry.setFocus()
        entry.selectAll()
        entry.insert(text)
        if enter:
            QTest.keyClick(entry, Qt.Key.Key_Return)

    def types_twice(self, name, text):
        self.types(name, text)
        self.types(f"{name}, again", text)

    def presses(self, *keys):
        """Keys or text, to whatever has the focus."""
        for key in keys:
            target = until(QApplication.focusWidget)
            (QTest.keyClicks if isinstance(key, str) else QTest.keyClick)(target, key)

    def goes_to(self, route):
        until(lambda: self.window.sidebar.buttons[route].isVisible())
        self.window.sidebar.buttons[route].click()
        return until(lambda: self.window.front.accessibleName() == ROUTES[route].title and self.window.front)

    def goes_on(self):
        """To the next step of an enrolment."""
        self.find(QAbstractButton, "Continue", "Add as a new member", "Replace it").click()

    def names(self, name, number=""):
        """The first step of an enrolment."""
        self.goes_to("enrol")
        self.types("Name", name)
        self.types("Member number", number)
        self.goes_on()

    def agrees(self, *choices):
        self.clicks(*choices, "This person agrees")
        self.goes_on()

    def sets_pin(self, pin):
        """Or, given None, unticks it. It gives the stage, on which the capture follows."""
        if self.find(QAbstractButton, "Protect with a PIN").isChecked() != bool(pin):
            self.clicks("Protect with a PIN")
        if pin:
            self.types_twice("PIN", pin)
        self.goes_on()
        return self.window.front.stage

    def prepares(self, name, *choices, pin=None, number=""):
        """Every step of an enrolment before the capture."""
        self.names(name, number)
        self.agrees(*choices)
        return self.sets_pin(pin)

    def reads_paper(self, *texts):
        """Wait until the document that is shown has these words, and give all of it."""
        page = self.find(QTextBrowser, "Document")
        until(lambda: all(text in page.toPlainText() for text in texts), page.toPlainText)
        return page.toPlainText()

    def picks(self, name, text):
        """From a drop-down list."""
        choice = self.find(QComboBox, name)
        until(lambda: choice.findText(text) >= 0, lambda: f"{name} does not offer {text!r}")
        choice.setCurrentText(text)

    def reads(self, name):
        """The rows of a table or a list, as a screen reader is given them."""
        model = self.find(QAbstractItemView, name).model()
        across = range(model.columnCount() if isinstance(model, QAbstractTableModel) else 1)
        return [" | ".join(model.index(row, cell).data() for cell in across) for row in range(model.rowCount())]

    def finds_rows(self, name, *texts):
        """Wait until a table or a list has just these rows, each known by some of its text."""

        def found():
            rows = self.reads(name)
            return len(rows) == len(texts) and all(text in row for text, row in zip(texts, rows, strict=True))

        until(found, lambda: f"{name} has {self.reads(name)}")

    def saves(self, path, *buttons):
        """Replacing the file, if the chooser asks."""
        self.clicks(*buttons)
        chooser = until(lambda: isinstance(self.top, QFileDialog) and self.top)
        chooser.setOption(QFileDialog.Option.DontConfirmOverwrite)
        self.chooses_path(path)

    def picks_from_menu(self, button, item):
        self.clicks(button)
        menu = next(each for each in self.window.findChildren(QMenu) if each.isVisible())
        menu.close()
        next(action for action in menu.actions() if action.text() == item).trigger()

    def chooses_path(self, path):
        chooser = until(lambda: isinstance(self.top, QFileDialog) and self.top)
        chooser.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        chooser.accept()

    def drops(self, widget, paths):
        """Whether the widget took them."""
        files = QMimeData()
        files.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        at, how = QPoint(20, 20), (Qt.DropAction.CopyAction, files, *keys)
        QApplication.sendEvent(widget, entering := _drag_enter(at, *how))
        if entering.isAccepted():
            QApplication.sendEvent(widget, QDropEvent(QPointF(at), *how))
        return entering.isAccepted()


def _drag_enter(at, *how):
    """Older PySide6 takes only a QPoint, which newer deprecates."""
    try:
        return QDragEnterEvent(QPointF(at), *how)
    except TypeError:
        return QDragEnterEvent(at, *how)


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def unnamed(window):
    """The controls in sight that a screen reader could not name."""
    stops = (each for each in window.findChildren(QWidget) if each.isVisible() and _is_stop(each))
    return [each for each in stops if not QAccessible.queryAccessibleInterface(each).text(QAccessible.Text.Name)]


def _is_stop(widget):
    return widget.focusPolicy().value & Qt.FocusPolicy.TabFocus.value and not widget.focusProxy()
