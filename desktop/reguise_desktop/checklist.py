"""Kiosk: the few things that a kiosk needs, how far each has got, and the button that starts it."""

from dataclasses import dataclass

from PySide6.QtWidgets import QButtonGroup, QWidget

from reguise.frontend import Settings, Station
from reguise_desktop.context import Context, ScreenRequest
from reguise_desktop.jobs import Job
from reguise_desktop.people.inviting import invite
from reguise_desktop.people.standing import Standing, read_roster
from reguise_desktop.settings.backups import choose_backup_folder
from reguise_desktop.settings.passphrase import ask_for_operator_passphrase
from reguise_desktop.settings.rows import Saver, SettingRow, described, rows_card
from reguise_desktop.settings.titles import CHOICES
from reguise_desktop.start.step import Option
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.icons import Icon
from reguise_desktop.widgets.layout import STRETCH, Item, Screen, add, column, row, scrolling
from reguise_desktop.widgets.notices import Banner
from reguise_desktop.widgets.text import Label
from reguise_desktop.wording import people_count

_MODES = {
    "desk": "Checks people in and out, and knows who is in.",
    "door": "Runs a command that opens it, and stays covered.",
    "computer": "Runs a program for each visit, and locks after.",
}


@dataclass(frozen=True)
class _Progress:
    settings: Settings
    guarded: bool
    members: int
    to_enrol: list[Standing]


class ChecklistItem(QWidget):
    """One line of the checklist, with a tick once it is done."""

    def __init__(self, title: str, *controls: Item) -> None:
        super().__init__()
        self._title, self._tick, self._note = title, Icon("to-do", size=22), Label(role="small", wrap=True)
        self.setLayout(row(self._tick, (described(title, self._note, *controls), 1), gap=12))

    def mark(self, done: object, note: str) -> None:
        self._tick.change("good" if done else "to-do", Tone.GOOD if done else Tone.MUTED)
        self._note.setText(note)
        self.setAccessibleName(f"{self._title}: {'done' if done else 'to do'}")


class KioskChecklist(Screen):
    def __init__(self, context: Context) -> None:
        super().__init__("Kiosk")
        self._context, self._station, self.banner = context, context.station, Banner()
        self._to_enrol: list[Standing] = []
        self._loading = Job(self, self._show, self.banner.fail)
        self._starting = Job(self, context.kiosk_wanted.emit, self.banner.fail)
        self._checking = Job(self, self._checked, self.banner.fail)
        self._mode = Saver(self, self._station, "kiosk-mode")
        self._mode.succeeded.connect(self._reload)
        self._mode.failed.connect(self.banner.fail)
        group = QButtonGroup(self)
        self._modes = {mode: Option(group, CHOICES["kiosk-mode"][mode], about) for mode, about in _MODES.items()}
        for mode, option in self._modes.items():
            option.button.clicked.connect(lambda _=False, mode=mode: self._mode.save(mode))
        self._command = SettingRow(self._station, "kiosk-command")
        self._command.saved.connect(self._reload)
        self._invite, self._passphrase = Button("Invite…", self._invite_all), Button("Set…", self._ask_passphrase)
        backing_up = Job(self, lambda _: self._reload(), self.banner.fail)
        folder = Button("Choose a folder…", lambda: choose_backup_folder(self, self._station, backing_up))
        self._job = ChecklistItem("What it does")
        self._members = ChecklistItem("Members", Button("Import a roster", lambda: context.go("import")))
        self._enrolled = ChecklistItem("Enrolment", self._invite, Button("Enrol someone", lambda: context.go("enrol")))
        self._looks = ChecklistItem(
            "Its name and looks", Button("Change…", lambda: context.go("settings", ScreenRequest(tab="Kiosk")))
        )
        self._backups = ChecklistItem("Backups", folder)
        self._guard = ChecklistItem("Operator passphrase", self._passphrase)
        modes = row(*((option, 1) for option in self._modes.values()))
        job = column(self._job, row(34, column(modes, self._command), gap=0), gap=8)
        card = rows_card(job, self._members, self._enrolled, self._looks, self._backups, self._guard)
        start = Button("Start the kiosk", self._check, "primary", "kiosk")
        add(self.body, self.banner, (scrolling(column(card, STRETCH)), 1), row(STRETCH, start))
        self.setFocusProxy(start)

    def entered(self) -> None:
        self.banner.hide()
        self._reload()

    def _reload(self) -> None:
        self._context.refresh()
        self._loading.start_in_turn(lambda _: _read(self._station))

    def _show(self, progress: _Progress) -> None:
        settings, self._to_enrol = progress.settings, progress.to_enrol
        mode = _chosen_mode(settings)
        self._modes[mode].button.setChecked(True)
        if not self._command.control.hasFocus() or self._command.unsaved is None:  # Not while it is being typed.
            self._command.show_value(settings)
        self._command.setVisible(mode != "desk")
        self._job.mark(not _command_fault(settings), _command_fault(settings) or "You can change this at any time.")
        none = "Import your own spreadsheet, or enrol people one by one."
        self._members.mark(progress.members, f"{people_count(progress.members)}." if progress.members else none)
        waiting = f"{len(self._to_enrol):,} still to enrol. With a printed invitation, they enrol themselves."
        done = "Everybody is enrolled." if progress.members else "Nobody is enrolled yet."
        self._enrolled.mark(progress.members and not self._to_enrol, waiting if self._to_enrol else done)
        self._invite.setVisible(bool(self._to_enrol))
        self._looks.mark(settings.kiosk_name, settings.kiosk_name or "Your name, logo, colour and welcome.")
        folder = settings.backup_folder
        self._backups.mark(
            folder,
            f"Daily, in {folder}" if folder else "Made daily, once they have a folder. Choose one on another disk.",
        )
        self._guard.mark(progress.guarded, "It is the way out of the kiosk.")
        self._passphrase.setVisible(not progress.guarded)
        if progress.guarded and not self._context.guarded:
            self._context.guard(unlocked=True)

    def _invite_all(self) -> None:
        invite(self, self._station, self._to_enrol, self._reload)

    def _ask_passphrase(self) -> None:
        ask_for_operator_passphrase(self, self._context, self._reload)

    def _check(self) -> None:
        """A command that was typed without Enter is saved first."""
        station, typed = self._station, self._command.unsaved
        self._checking.start(lambda _: station.settings() if typed is None else station.config("kiosk-command", typed))

    def _checked(self, settings: Settings) -> None:
        self._reload()
        if fault := _command_fault(settings):
            self.banner.show_message(Tone.WARNING, "The kiosk could let nobody in", fault)
        else:
            self.banner.hide()
            self._start()

    def _start(self) -> None:
        if self._context.guarded:
            self._starting.start(lambda _: self._station.kiosk())
        else:
            ask_for_operator_passphrase(self, self._context, self._start)


def _chosen_mode(settings: Settings) -> str:
    """`Settings.mode` would take a computer for a desk until it has its command."""
    return settings.kiosk_mode or settings.mode


def _command_fault(settings: Settings) -> str:
    if _chosen_mode(settings) == "desk":
        return ""
    return str(settings.command_obstacle() or "") if settings.kiosk_command else "Give it a command."


def _read(station: Station) -> _Progress:
    roster = read_roster(station)
    return _Progress(station.settings(), station.has_operator_passphrase(), len(roster.everyone), roster.to_enrol)
