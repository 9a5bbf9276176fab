"""Asking for a PIN or a passphrase. Checking one is slow on purpose, so it is always a job."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from reguise.errors import ReguiseError, UsageError
from reguise_desktop.jobs import Task
from reguise_desktop.widgets.controls import Button, Entry
from reguise_desktop.widgets.dialogs import Form
from reguise_desktop.widgets.layout import column, row
from reguise_desktop.widgets.notices import Placeholder

Work = Callable[[str, Task], object]


class Secret(QWidget):
    """One field, or two for a new secret, which `check` must pass."""

    entered = Signal()

    def __init__(self, name: str, check: Callable[[str], str] | None = None, *, beside: bool = False) -> None:
        super().__init__()
        self._check = check
        self.first, self.again = Entry(name, name, secret=True), Entry(f"{name}, again", "Once more", secret=True)
        self.setLayout((row if beside else column)(self.first, self.again, gap=8))
        self.setFocusProxy(self.first)
        self.again.setVisible(bool(check))
        self.first.returnPressed.connect(self.again.setFocus if check else self.entered)
        self.again.returnPressed.connect(self.entered)

    def value(self) -> str:
        """Raises `UsageError`."""
        if self._check and self._check(self.first.text()) != self.again.text():
            raise UsageError("The two entries differ. Type them again.")
        if not self.first.text():
            raise UsageError(f"{self.first.accessibleName()}: nothing was typed.")
        return self.first.text()

    def clear(self) -> None:
        self.first.take()
        self.again.take()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter in the first field only moves on to the second, so it must not reach a dialog's default button."""
        event.setAccepted(event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter))


def new_pin(name: str) -> Secret:
    from reguise.frontend import SHORTEST_PIN, check_pin

    pin = Secret(name, check_pin, beside=True)
    pin.first.setPlaceholderText(f"{SHORTEST_PIN}+ characters")
    return pin


class SecretForm(Form):
    """The secret leaves its fields as the work on it starts."""

    def __init__(self, secret: Secret, work: Work) -> None:
        super().__init__(secret, read=self._take)
        self._secret, self._work = secret, work
        secret.entered.connect(self.submit)

    def reset(self) -> None:
        self._secret.clear()
        self.banner.hide()

    def _take(self) -> Callable[[Task], object]:
        value = self._secret.value()
        self._secret.clear()
        return lambda task: self._work(value, task)

    def _failed(self, error: ReguiseError) -> None:
        super()._failed(error)
        self.setFocus()


class Gate(Placeholder):
    """A whole screen that asks for a passphrase. `form.job` tells when it was right."""

    def __init__(self, icon: str, title: str, detail: str, name: str, work: Work) -> None:
        form = SecretForm(Secret(name), work)
        super().__init__(icon, title, detail, form, Button("Unlock", form.submit, "primary"), widest=380)
        self.form = form
        self.setFocusProxy(form)
