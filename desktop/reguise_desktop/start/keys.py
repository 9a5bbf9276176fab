"""The step that chooses where the keys go, among the vaults that this machine has."""

from collections.abc import Sequence

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QButtonGroup

from reguise.frontend import SHORTEST_PASSPHRASE, VAULTS, Cause, check_passphrase
from reguise_desktop.jobs import Job
from reguise_desktop.start.step import Option, Step
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.secrets import Secret
from reguise_desktop.widgets.text import restyle, tooltip
from reguise_desktop.wording import sentence

_WORDS = {
    "os": ("In the system's keyring", "It opens when you log in, so there is nothing more to type."),
    "passphrase": (
        "In a vault, under a passphrase",
        f"At least {SHORTEST_PASSPHRASE} characters, asked at each start. If it is lost, so are the enrolments.",
    ),
    "tpm": ("In this machine's TPM chip", "It opens by itself, and a stolen disk opens nowhere else."),
}
_UNATTENDED = "tpm"


class KeysStep(Step):
    def __init__(self, names: Sequence[str], *, set_aside: bool) -> None:
        detail = "Every template is useless without its key, so the keys are kept apart from the templates."
        aside = " The files of the station that no longer opens will move to a subfolder." if set_aside else ""
        super().__init__(names, "Keys", "Where should the keys go?", detail + aside)
        self.unattended = False
        """Whether the station must open with nobody there, as a kiosk must."""
        self.secret, self._group = Secret("Vault passphrase", check_passphrase, beside=True), QButtonGroup(self)
        self._chosen = False
        self._words = {name: _WORDS.get(name, (f"In {kind.place}", "")) for name, kind in VAULTS.items()}
        self._options = {
            name: Option(self._group, *self._words[name], *([self.secret] if kind.needs_passphrase else []))
            for name, kind in VAULTS.items()
        }
        self.put(*self._options.values())
        self.secret.hide()
        self.forward.setEnabled(False)
        self.secret.entered.connect(self.forward.click)
        self._group.buttonToggled.connect(self._follow)
        self._group.buttonClicked.connect(self._remember)
        self.forward.clicked.connect(self._remember)
        self._looking = Job(self, self._looked, self.banner.fail)

    @property
    def choice(self) -> tuple[str, str | None]:
        """The vault's name, and its passphrase if it takes one. Raises `UsageError`."""
        name = self._name()
        return name, self.secret.value() if VAULTS[name].needs_passphrase else None

    def showEvent(self, event: QShowEvent) -> None:
        self._looking.start(lambda _: {name: kind.obstacle() for name, kind in VAULTS.items()})

    def _name(self) -> str:
        return next((name for name, option in self._options.items() if option.button.isChecked()), "")

    def _remember(self) -> None:
        self._chosen = True

    def _follow(self) -> None:
        if name := self._name():
            self.secret.setVisible(VAULTS[name].needs_passphrase)
            self.forward.setEnabled(True)

    def _looked(self, obstacles: dict[str, Cause | None]) -> None:
        usable = [name for name, obstacle in obstacles.items() if obstacle is None]
        best = min(
            usable, key=lambda name: (not (self.unattended and name == _UNATTENDED), VAULTS[name].needs_passphrase)
        )
        for name, option in self._options.items():
            obstacle = obstacles[name]
            option.button.setEnabled(obstacle is None)
            option.about.setText(sentence(obstacle) if obstacle else self._words[name][1])
            option.about.setToolTip(tooltip(str(obstacle or "")))
            option.chip.say("Not available" if obstacle else "Recommended" if name == best else "")
            restyle(option.chip, tone="" if obstacle else Tone.GOOD)
        if not self._chosen or self._name() not in usable:
            self._options[best].button.setChecked(True)
            (self.secret if VAULTS[best].needs_passphrase else self.forward).setFocus()
