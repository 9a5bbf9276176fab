"""The step that makes the station, with its keys in the OS keyring or in a passphrase vault."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QRadioButton

from reguise import SHORTEST_PASSPHRASE, VAULTS, Station, check_passphrase
from reguise.errors import KeyringUnavailable, ReguiseError, UsageError
from reguise_desktop.jobs import Job
from reguise_desktop.start.step import Step
from reguise_desktop.widgets.layout import STRETCH, Card, column, row
from reguise_desktop.widgets.notices import Banner, Bar
from reguise_desktop.widgets.secrets import Secret
from reguise_desktop.widgets.text import Label, restyle, tooltip

if TYPE_CHECKING:
    from reguise import VAULTS, Backup

_INDENT = 29


class KeysStep(Step):
    made = Signal(object)
    """With the station, and whether a backup gave it an operator passphrase."""

    def __init__(self, backup: Backup | None, *, set_aside: bool) -> None:
        detail = "Every template is useless without its key, so the keys are kept apart from the templates."
        aside = " The files of the station that no longer opens will move to a subfolder."
        super().__init__(1, "Where should the keys go?", detail + aside * set_aside, "Back")
        self._backup, self._set_aside = backup, set_aside
        self.keyring, self.vault = (
            QRadioButton("In the system's keyring"),
            QRadioButton("In a vault, under a passphrase"),
        )
        self._found = Label("Looking…", "chip")
        self._about = Label("It opens when you log in, so there is nothing more to type.", "muted", wrap=True)
        self.secret = Secret("Vault passphrase", check_passphrase, beside=True)
        self.banner, self._bar = Banner(), Bar("Making the station")
        about_vault = Label(
            f"At least {SHORTEST_PASSPHRASE} characters, asked at each start. If it is lost, so are the enrolments.",
            "muted",
            wrap=True,
        )
        self.put(
            Card(row(self.keyring, STRETCH, self._found), row(_INDENT, self._about, gap=0), gap=4),
            Card(self.vault, row(_INDENT, column(about_vault, self.secret), gap=0), gap=4),
            self._bar,
            self.banner,
        )
        group = QButtonGroup(self)
        for button in (self.keyring, self.vault):
            group.addButton(button)
        self.keyring.setChecked(True)
        self.secret.hide()
        self._bar.hide()
        self.vault.toggled.connect(self.secret.setVisible)
        self.secret.entered.connect(self._make)
        self.forward.clicked.connect(self._make)
        self._job = Job(self, self.made.emit, self.banner.fail)
        self._job.busy.connect(self._follow)
        Job(self, self._keyring_found, self._keyring_missing).start(lambda _: VAULTS["os"].load().require_available())

    def _keyring_found(self, _: None) -> None:
        self._found.setText("Recommended")
        restyle(self._found, tone="good")

    def _keyring_missing(self, error: ReguiseError) -> None:
        self._found.setText("Not available")
        self._about.setText("No keyring answers on this machine, or it is locked.")
        self._about.setToolTip(tooltip(str(error)))
        self.vault.setChecked(True)
        self.secret.setFocus()

    def _follow(self, busy: bool) -> None:
        self._bar.advance(None if busy else 0)
        self._bar.setVisible(busy)
        self.back.setDisabled(busy)

    def _make(self) -> None:
        self.banner.hide()
        try:
            passphrase = self.secret.value() if self.vault.isChecked() else None
        except UsageError as error:
            self.banner.fail(error)
            return
        if not self._job.running:
            self._job.start(lambda _: _make(passphrase, self._backup, self._set_aside))


def _make(passphrase: str | None, backup: Backup | None, set_aside: bool) -> tuple[Station, bool]:
    try:
        station = Station.init(passphrase=passphrase, set_aside=set_aside)
    except KeyringUnavailable as error:
        raise KeyringUnavailable(f"{error.__cause__} Choose the vault instead.") from error
    if backup:
        station.restore(backup)
    return station, station.has_operator_passphrase()
