"""Who is in now, and the guests whose names the activity holds."""

from PySide6.QtCore import QTimer

from reguise.frontend import Guest, Presence, fire_roll, moment_text, with_number
from reguise_desktop.activity.events import TIME
from reguise_desktop.context import Context
from reguise_desktop.jobs import Job
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button, Search
from reguise_desktop.widgets.dialogs import confirm
from reguise_desktop.widgets.layout import Card, Screen, add
from reguise_desktop.widgets.notices import Banner
from reguise_desktop.widgets.paper import Paper
from reguise_desktop.widgets.table import Column, Table
from reguise_desktop.wording import people_count

_REFRESH_MILLISECONDS = 5000
_PRESENT = (
    Column("Name", lambda each: each.name),
    Column("Number", lambda each: "Guest" if each.guest else each.number or "", "0" * 12, lambda _: "muted"),
    Column("In since", lambda each: moment_text(each.since), TIME.widest, lambda _: "muted"),
)
_GUESTS = (
    Column("Name", lambda guest: guest.name),
    Column("Visits", lambda guest: f"{guest.visits:,}", "00,000", numeric=True),
    Column("Last visit", lambda guest: moment_text(guest.last_visit), TIME.widest, lambda _: "muted"),
)


class PresenceScreen(Screen):
    def __init__(self, context: Context) -> None:
        super().__init__("Who is in")
        self._station = context.station
        self.table, self.banner = Table("Who is in", _PRESENT, "Nobody is checked in."), Banner(closable=True)
        self._loading = Job(self, self._loaded, self.banner.fail)
        self._leaving = Job(self, self._checked_out, self.banner.fail)
        self._out = Button("Check out", self._check_out)
        self._out.setEnabled(False)
        roll = Button("Fire roll…", self._show_roll, "primary", "print")
        add(self.header, self._out, roll)
        add(self.body, self.banner, (Card(self.table, margin=4), 1))
        self.table.chosen.connect(lambda chosen: self._out.setEnabled(chosen is not None))
        self._refresh = QTimer(self, interval=_REFRESH_MILLISECONDS)
        self._refresh.timeout.connect(self._load)
        self.setFocusProxy(roll)

    def entered(self) -> None:
        self.banner.hide()
        self._refresh.start()
        self._load()

    def left(self) -> None:
        self._refresh.stop()

    def _load(self) -> None:
        self._loading.start_in_turn(lambda _: self._station.here())

    def _loaded(self, present: list[Presence]) -> None:
        self.subtitle.say(people_count(len(present)) if present else "")
        if present != self.table.rows:  # Or the selection would be lost at each refresh.
            self.table.show_rows(present)

    def _show_roll(self) -> None:
        Paper(self, lambda: fire_roll(self._station.here(), self._station.settings())).open()

    def _check_out(self) -> None:
        chosen = self.table.current
        self._leaving.start(lambda _: self._station.check_out(chosen))

    def _checked_out(self, gone: Presence) -> None:
        self.banner.show_message(Tone.GOOD, f"Checked out {with_number(gone.name, gone.number)}")
        self._load()


class GuestsScreen(Screen):
    def __init__(self, context: Context) -> None:
        super().__init__("Guests", "People who were let in by name, and are not members.")
        self._station = context.station
        self.search, self.banner = Search("Search the guests"), Banner(closable=True)
        self.table = Table("Guests", _GUESTS, "No guest is found.")
        self._loading = Job(self, self.table.show_rows, self.banner.fail)
        self._removing = Job(self, self._removed, self.banner.fail)
        remove = Button("Remove…", self._ask_to_remove, icon="remove")
        remove.setEnabled(False)
        add(self.header, Button("Back", lambda: context.go("people"), icon="left"), remove)
        add(self.body, self.search, self.banner, (Card(self.table, margin=4), 1))
        self.search.textChanged.connect(self._load)
        self.table.chosen.connect(lambda chosen: remove.setEnabled(chosen is not None))
        self.setFocusProxy(self.search)

    def entered(self) -> None:
        self.banner.hide()
        self._load()

    def _load(self) -> None:
        search = self.search.text()
        self._loading.start_in_turn(lambda _: self._station.guests(search))

    def _ask_to_remove(self) -> None:
        guest: Guest = self.table.current

        def work(_: object) -> str:
            self._station.forget_guest(guest.name)
            return guest.name

        detail = "Their name is taken out of the activity. Their visits still count, as nobody's."
        confirm(self, f"Remove the guest {guest.name}?", detail, "Remove", lambda: self._removing.start(work))

    def _removed(self, name: str) -> None:
        self.banner.show_message(Tone.GOOD, f"Removed the guest {name}")
        self._load()
