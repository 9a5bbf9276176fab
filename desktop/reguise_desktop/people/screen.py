"""People: search the roster, and select one person or many."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from reguise.errors import Cancelled, ReguiseError
from reguise.frontend import REISSUE_LIMITS, counted
from reguise_desktop.context import Context, ScreenRequest
from reguise_desktop.jobs import Job
from reguise_desktop.people.changes import Changes
from reguise_desktop.people.history import History
from reguise_desktop.people.page import PersonPage, SeveralPage
from reguise_desktop.people.people_list import PeopleList
from reguise_desktop.people.standing import Roster, Standing, read_roster
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button, Choice, MenuButton, MenuItems, Search
from reguise_desktop.widgets.layout import NARROW, STRETCH, Card, Columns, LazyStack, Screen, add, column, holder, row
from reguise_desktop.widgets.notices import Banner, Placeholder, Progress
from reguise_desktop.wording import people_count, worded

if TYPE_CHECKING:
    from reguise.frontend import Reissued

_TO_ENROL, _EXPIRED = "Still to enrol", "Past their last day"
_FILTERS: dict[str, Callable[[Standing], object]] = {
    "Everybody": lambda _: True,
    _TO_ENROL: lambda row: row.to_enrol,
    "Cannot get in": lambda row: row.obstacle or row.locked,
    "Locked out": lambda row: row.locked,
    "Suspended": lambda row: row.person.suspended,
    "Staff": lambda row: row.person.staff,
    "With a last day": lambda row: row.person.until,
    _EXPIRED: lambda row: row.person.expired,
}


class PeopleScreen(Screen):
    def __init__(self, context: Context) -> None:
        super().__init__("People")
        self._context, self._station = context, context.station
        self._roster = Roster([], frozenset(), None, None)
        self._wanted: set[str] = set()
        """The ids to select, which outlast a search that hides them."""
        self.search, self.filter = Search("Search by name or number"), Choice("Show", {t: t for t in _FILTERS})
        self.people_list, self.banner = PeopleList(), Banner(closable=True)
        self.changes = Changes(self, self._station, self.banner)
        self.loading = Job(self, self._loaded, self.banner.fail)
        self._filtering = Job(self, self._filtered, self.banner.fail)
        self._everybody = Job(self, self._all_reissued, self._all_failed)
        self._expired = Button("", self._review_expired, "link")
        self._to_enrol = Button("", self._review_to_enrol, "link")
        self._history = History(self._station)
        self._right = LazyStack()
        self._right.addWidget(Card())
        self._pages = LazyStack()
        importing = Button("Import", self._import, icon="roster")
        add(self.header, self._to_enrol, self._expired, importing, MenuButton("More", self._menu))
        self._expired.hide()
        self._to_enrol.hide()
        self._listing = self._list_and_page()
        self._pages.addWidget(QWidget())
        self._pages.addWidget(self._listing)
        add(self.body, Progress(self._everybody, "Reissuing everybody…"), self.banner, (self._pages, 1))
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self.people_list.setFocus)
        self.filter.currentIndexChanged.connect(self._filter)
        self.people_list.chosen.connect(self._chosen)
        self.changes.made.connect(self.reload)
        QShortcut(QKeySequence.StandardKey.Find, self, self.search.setFocus)
        QShortcut(QKeySequence.StandardKey.Refresh, self, self.reload)

    def _list_and_page(self) -> QWidget:
        everybody = Button("Select all", self.people_list.selectAll)
        left = holder(
            column(self.search, row((self.filter, 1), everybody), (Card(self.people_list, margin=5), 1), gap=8)
        )
        left.setMinimumWidth(280)
        return Columns((left, 1), (self._right, 3), least=NARROW, stacked=(2, 3))

    def _nobody_yet(self) -> Card:
        first = Button("Enrol someone", self._enrol, "primary", "add-person")
        buttons = [row(STRETCH, first, Button("Import a roster", self._import, icon="roster"), STRETCH)]
        if not self._context.sample:
            buttons.append(
                row(STRETCH, Button("Try with sample media", self._context.sample_wanted.emit, "link"), STRETCH)
            )
        card = Card(
            Placeholder("people", "Nobody is enrolled yet", "One good photo or a few seconds will do.", *buttons)
        )
        card.setFocusProxy(first)
        return card

    def _menu(self) -> MenuItems:
        return {
            "Export the roster…": lambda: self.changes.export(everybody=True),
            "Guests": lambda: self._context.go("guests"),
            "Print a blank consent form…": lambda: self.changes.consent_form(None),
            "Unlock walk-up recognition": self.changes.unlock_walk_up,
            "Reissue everybody": self._start_reissuing,
        }

    def preparations(self) -> list[Callable[[], object]]:
        return self._right.building(self._person_page)

    def entered(self) -> None:
        request = self._context.take_request()
        if request and request.person:
            self.search.clear()
            self.filter.setCurrentIndex(0)
            self._filtering.abandon()
            self._wanted = {request.person.id}
        self.banner.hide()
        self.reload()

    def event(self, event: QEvent) -> bool:
        """A command or the kiosk may have changed the station while another window was in front."""
        if event.type() == QEvent.Type.WindowActivate and self.isVisible():
            self.reload()
        return super().event(event)

    def reload(self) -> None:
        self.loading.start_in_turn(lambda _: read_roster(self._station))

    def _loaded(self, roster: Roster) -> None:
        self._roster, everyone = roster, roster.everyone
        self.subtitle.say(people_count(len(everyone)) if everyone else "")
        self._to_enrol.relabel(f"{len(roster.to_enrol):,} still to enrol")
        self._to_enrol.setVisible(bool(roster.to_enrol))
        if roster.fault:
            self.banner.show_causes(Tone.BAD, "", roster.fault)
        self._expired.relabel(f"{len(roster.expired):,} past their last day")
        self._expired.setVisible(bool(roster.expired))
        before = self._pages.currentWidget()
        if everyone:
            self._pages.setCurrentWidget(self._listing)
        page = self._listing if everyone else self._pages.page(self._nobody_yet)
        if self.isVisible() and (page is not before or self.hasFocus()):
            (self.search if everyone else page).setFocus()
        self._filter()

    def _filter(self) -> None:
        everyone, search, passes = self._roster.everyone, self.search.text(), _FILTERS[self.filter.currentData()]

        def work(_: object) -> tuple[list[Standing], list[str]]:
            rows = [row for row in everyone if passes(row) and (not search or row.person.matches(search))]
            return rows, [f"{row.person.label}. {row.status[0]}" for row in rows]

        self._filtering.start(work)

    def _filtered(self, found: tuple[list[Standing], list[str]]) -> None:
        self.people_list.show_rows(*found, self._wanted)
        self._wanted = {row.person.id for row in self.people_list.selected} or self._wanted
        self._show_selection()

    def _review(self, shown: str, selected: set[str]) -> None:
        self._wanted = selected
        self.search.clear()
        self.filter.setCurrentText(shown)
        self._filter()

    def _review_to_enrol(self) -> None:
        self._review(_TO_ENROL, {row.person.id for row in self._roster.to_enrol})

    def _review_expired(self) -> None:
        self._review(_EXPIRED, set(self._roster.expired))
        detail = "Their templates are still held. Remove those who will not be back, and extend the others."
        self.banner.show_message(Tone.ACCENT, "", detail)

    def _chosen(self) -> None:
        self._wanted = {row.person.id for row in self.people_list.selected}
        self._show_selection()

    def _show_selection(self) -> None:
        selected = self.people_list.selected
        self.changes.rows = selected
        if len(selected) == 1:
            self._right.page(self._person_page).show_standing(selected[0], self._roster.kiosk_rules)
        elif selected:
            self._right.page(self._several_page).show_rows(selected, invites=self._roster.kiosk_rules is not None)
        elif self._roster.everyone:
            self._right.page(_nobody_selected if self.people_list.rows else _nobody_matches)

    def _person_page(self) -> PersonPage:
        return PersonPage(self._context, self.changes, self._history)

    def _several_page(self) -> SeveralPage:
        return SeveralPage(self.changes)

    def _enrol(self) -> None:
        self._context.go("enrol", ScreenRequest())

    def _import(self) -> None:
        self._context.go("import")

    def _start_reissuing(self) -> None:
        if not self._everybody.running:
            self.banner.hide()
            self._everybody.start(lambda task: self._station.reissue_all(task.progress))

    def _all_reissued(self, done: Reissued) -> None:
        title = f"Reissued {counted(len(done.enrolments), 'enrolment')}, and replaced the store's key"
        self.banner.show_message(
            Tone.WARNING if done.problems else Tone.GOOD, title, " ".join([*done.problems[:3], REISSUE_LIMITS])
        )
        self.reload()

    def _all_failed(self, error: ReguiseError) -> None:
        cause = "" if isinstance(error, Cancelled) else f"{worded(error.cause)} "
        self.banner.show_message(Tone.WARNING, "Not everybody was reissued", f"{cause}Start again to finish.")
        self.reload()


def _nobody_matches() -> Card:
    return Card(Placeholder("search", "Nobody matches", "Try another spelling, or show everybody."))


def _nobody_selected() -> Card:
    return Card(Placeholder("people", "Nobody is selected", "Click a name, or tick several."))
