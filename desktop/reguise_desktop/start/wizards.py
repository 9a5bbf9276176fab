"""The steps that set a station up, or restore one. Nothing is made until the last, so Back can change any answer."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup

from reguise.errors import ReguiseError, UsageError
from reguise.frontend import SHORTEST_PASSPHRASE, Settings, Station, check_passphrase
from reguise_desktop.context import Context, Purpose
from reguise_desktop.jobs import Job, in_turns
from reguise_desktop.settings.devices import Devices
from reguise_desktop.settings.models import Models
from reguise_desktop.settings.restoring import RestorePlan
from reguise_desktop.settings.titles import CHOICES
from reguise_desktop.start.keys import KeysStep
from reguise_desktop.start.recovery import RecoveryNote
from reguise_desktop.start.step import Option, Step
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.layout import Card, LazyStack
from reguise_desktop.widgets.secrets import Secret
from reguise_desktop.widgets.text import Label

if TYPE_CHECKING:
    from reguise.frontend import Backup, Restored

_PURPOSES = {
    Purpose.KIOSK: "Members let themselves in, with nobody watching: at a check-in desk, a door or a shared computer.",
    Purpose.VERIFY: "You, or a script, check that someone is who they say they are.",
    Purpose.LAB: "You run the Lab's experiments on cancellable biometrics. Nobody needs to be enrolled.",
}


class _Draft:
    """Settings for a station that is not made yet."""

    def __init__(self) -> None:
        self.chosen: dict[str, object] = {}
        self._settings = Settings()

    def settings(self) -> Settings:
        return self._settings

    def config(self, key: str, value: object) -> Settings:
        self._settings, self.chosen[key] = self._settings.changed(key, value), value
        return self._settings


class Wizard(LazyStack):
    """What setting up and restoring share: moving among the steps, the keys, the models, and making the station."""

    finished = Signal(object)
    given_up = Signal()

    def __init__(self, steps: dict[str, Callable[[], Step]], set_aside: bool) -> None:
        super().__init__()
        self._steps, self._names, self._set_aside = steps, list(steps), set_aside
        self._station: Station | None = None
        self._making = Job(self, self._made, self._not_made)
        self._making.busy.connect(self._follow)

    @functools.cached_property
    def _keys(self) -> KeysStep:
        return KeysStep(self._names, set_aside=self._set_aside)

    def _configure(self, station: Station) -> None:
        """Runs in the job that makes the station."""

    def _proceed(self, station: Station) -> None:
        raise NotImplementedError

    def _go(self, name: str) -> None:
        step = self.page(self._steps[name])
        self.setFocusProxy(step)
        step.setFocus()

    def _link(self, step: Step, name: str, check: Callable[[], object] = lambda: None, *, last: bool = False) -> Step:
        """`check` may raise `UsageError`, which keeps the step in front."""
        number = self._names.index(name)
        if not last:  # The next step is built while this one is read.
            in_turns(self, *self.building(self._steps[self._names[number + 1]]))

        def forward() -> None:
            try:
                check()
            except UsageError as error:
                step.banner.fail(error)
                return
            step.banner.hide()
            if last:
                self._make()
            else:
                self._go(self._names[number + 1])

        step.forward.clicked.connect(forward)
        step.back.clicked.connect(lambda: self._go(self._names[number - 1]) if number else self.given_up.emit())
        return step

    def _keys_step(self) -> Step:
        return self._link(self._keys, "Keys", lambda: self._keys.choice)

    def _models_step(self, detail: str, *, last: bool = False) -> Step:
        step = Step(self._names, "Models", "Get the recommended models", detail)
        step.put(Models(step.forward))
        return self._link(step, "Models", last=last)

    def _make(self) -> None:
        try:
            keys, passphrase = self._keys.choice
        except UsageError as error:
            self._not_made(error)
            return

        def work(_: object) -> Station:
            self._station = self._station or Station.init(None, keys, passphrase, set_aside=self._set_aside)
            self._configure(self._station)
            return self._station

        self._making.start(work)

    def _follow(self, busy: bool) -> None:
        if isinstance(step := self.currentWidget(), Step):
            step.show_busy(busy)

    def _not_made(self, error: ReguiseError) -> None:
        self._go("Keys")
        self._keys.banner.show_causes(Tone.BAD, "The station could not be set up", error.cause)

    def _made(self, station: Station) -> None:
        self._keys.secret.clear()
        if station.recovery_passphrase:
            note = RecoveryNote(self, station, station.recovery_passphrase)
            note.finished.connect(lambda _: self._proceed(station))
            note.open()
        else:
            self._proceed(station)


class SettingUp(Wizard):
    def __init__(self, set_aside: bool) -> None:
        steps = {"Purpose": self._purpose, "Keys": self._keys_step, "Operator": self._operator}
        super().__init__(steps | {"Models": self._models, "Devices": self._devices}, set_aside)
        self._draft = _Draft()
        self._passphrase: str | None = None
        self._go("Purpose")

    def _purpose(self) -> Step:
        step = Step(self._names, "Purpose", "What is this station for?", "You can change this in Settings.")
        group = QButtonGroup(step)
        options = {each: Option(group, CHOICES["purpose"][each], about) for each, about in _PURPOSES.items()}
        options[Purpose.KIOSK].button.setChecked(True)
        step.put(*options.values())

        def take() -> None:
            purpose = next(each for each, option in options.items() if option.button.isChecked())
            self._draft.config("purpose", purpose)
            self._keys.unattended = purpose is Purpose.KIOSK

        return self._link(step, "Purpose", take)

    def _operator(self) -> Step:
        detail = (
            "It guards the screens that manage people and settings. A kiosk needs one, as its way out. "
            "Anyone can still verify without it."
        )
        step = Step(self._names, "Operator", "Choose an operator passphrase", detail)
        secret = Secret("Operator passphrase", check_passphrase)
        step.put(Card(secret, Label(f"At least {SHORTEST_PASSPHRASE} characters.", "small")))
        step.setFocusProxy(secret)
        secret.entered.connect(step.forward.click)

        def take() -> None:
            self._passphrase = secret.value()

        def skip() -> None:
            self._passphrase = None
            secret.clear()
            step.banner.hide()
            self._go("Models")

        step.skip.show()
        step.skip.clicked.connect(skip)
        return self._link(step, "Operator", take)

    def _models(self) -> Step:
        return self._models_step("They are more accurate than the engines that are built in, and are fetched once.")

    def _devices(self) -> Step:
        step = Step(
            self._names, "Devices", "Check the camera and the microphone", "Neither is needed to work from files."
        )
        step.put(devices := Devices(self._draft))
        step.forward.relabel("Finish")
        devices.try_both()
        return self._link(step, "Devices", last=True)

    def _configure(self, station: Station) -> None:
        if self._passphrase:
            station.set_operator_passphrase(self._passphrase)
        for key, value in list(self._draft.chosen.items()):
            station.config(key, value)

    def _proceed(self, station: Station) -> None:
        home = {Purpose.KIOSK: "kiosk", Purpose.LAB: "lab"}.get(Purpose.of(self._draft.settings()), "people")
        self.finished.emit(Context(station, guarded=self._passphrase is not None, unlocked=True, home=home))
        self.deleteLater()


class Restoring(Wizard):
    def __init__(self, backup: Backup, set_aside: bool) -> None:
        super().__init__({"Keys": self._keys_step, "Models": self._models, "Restore": self._restore}, set_aside)
        self._backup = backup
        self._plan: Restored | None = None
        self._go("Keys")

    def _models(self) -> Step:
        return self._models_step("Whoever was enrolled with them cannot be verified without them.", last=True)

    def _configure(self, station: Station) -> None:
        self._plan = station.restore(self._backup, dry_run=True)

    def _proceed(self, station: Station) -> None:
        self._go("Restore")

    def _restore(self) -> Step:
        station = self._station
        assert station
        assert self._plan
        step = Step(self._names, "Restore", "Restore these people?", "The backup's settings come with them.")
        step.put(RestorePlan(self._plan))
        step.back.hide()
        step.skip.show()
        step.forward.relabel("Restore")

        def work(_: object) -> bool:
            station.restore(self._backup)
            return station.has_operator_passphrase()

        def finish(guarded: bool) -> None:
            self.finished.emit(Context(station, guarded=guarded, unlocked=True))
            self.deleteLater()

        job = Job(step, finish, step.banner.fail)
        job.busy.connect(step.show_busy)
        step.forward.clicked.connect(lambda: job.start(work))
        step.skip.clicked.connect(lambda: finish(False))
        return step
