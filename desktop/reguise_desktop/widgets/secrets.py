"""Asking for a PIN or a passphrase. Checking one is slow on purpose, so it is always a job."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from reguise.errors import Cancelled, ReguiseError, UsageError
from reguise_desktop.jobs import Job, Task
from reguise_desktop.widgets.controls import Button, Entry
from reguise_desktop.widgets.dialogs import Question
from reguise_desktop.widgets.layout import column, row
from reguise_desktop.widgets.notices import Banner, Bar, Placeholder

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


def new_pin(name: str) -> Secret:
    from reguise import SHORTEST_PIN, check_pin

    pin = Secret(name, check_pin, beside=True)
    pin.first.setPlaceholderText(f"{SHORTEST_PIN}+ characters")
    return pin


class SecretForm(QWidget):
    """A secret, the job that uses it, and what went wrong."""

    def __init__(self, secret: Secret, go: Button, work: Work) -> None:
        super().__init__()
        self.secret, self._work = secret, work
        self.banner, self._bar = Banner(), Bar("Working")
        self.job = Job(self, failed=self._failed)
        self.setLayout(column(secret, self._bar, self.banner, gap=8))
        self.setFocusProxy(secret)
        self._bar.hide()
        self.job.busy.connect(self._follow)
        self.job.progressed.connect(self._bar.advance)
        secret.entered.connect(self.submit)
        go.clicked.connect(self.submit)

    def submit(self) -> None:
        if self.job.running:
            return
        try:
            value = self.secret.value()
        except UsageError as error:
            self._failed(error)
            return
        self.reset()
        self.job.start(lambda task: self._work(value, task))

    def reset(self) -> None:
        self.secret.clear()
        self.banner.hide()

    def _follow(self, busy: bool) -> None:
        self._bar.advance(None if busy else 0)
        self._bar.setVisible(busy)

    def _failed(self, error: ReguiseError) -> None:
        self.banner.fail(error)
        self.secret.setFocus()


class Gate(Placeholder):
    """A whole screen that asks for a passphrase. `form.job` tells when it was right."""

    def __init__(self, icon: str, title: str, detail: str, name: str, work: Work) -> None:
        go = Button("Unlock", None, "primary")
        form = SecretForm(Secret(name), go, work)
        super().__init__(icon, title, detail, form, go, widest=380)
        self.form = form
        self.setFocusProxy(form)


class SecretQuestion(Question):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        detail: str,
        verb: str,
        secret: Secret,
        work: Work,
        then: Callable[[Any], None],
    ) -> None:
        super().__init__(parent, title, detail, verb, role="primary")
        self.form = SecretForm(secret, self.go, work)
        self.put(self.form)
        self.form.job.succeeded.connect(self.accept)
        self.form.job.succeeded.connect(then)
        self.form.job.failed.connect(self._failed)
        self.form.setFocus()

    def reject(self) -> None:
        """Work that has begun may be past stopping, and then its result is still told."""
        if self.form.job.running:
            self.form.job.cancel()
        else:
            super().reject()

    def _failed(self, error: ReguiseError) -> None:
        if isinstance(error, Cancelled):
            self.reject()
