"""People: search them, and reissue, unlock, revoke or remove."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedWidget

from reguise import Enrolment, Station, counted, folded
from reguise.errors import Cancelled, ReguiseError
from reguise_desktop.context import Context, ScreenRequest
from reguise_desktop.jobs import Job, Task
from reguise_desktop.people.detail import Detail
from reguise_desktop.people.people_list import PeopleList, Row
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button, Choice, Search
from reguise_desktop.widgets.dialogs import confirm
from reguise_desktop.widgets.layout import STRETCH, Card, Screen, add, column, holder, row
from reguise_desktop.widgets.notices import Banner, Placeholder, Progress

if TYPE_CHECKING:
    from reguise import Reissued

_FILTERS: dict[str, Callable[[Row], object]] = {
    "Everybody": lambda _: True,
    "Cannot use the kiosk": lambda row: row.obstacle,
    "Locked out": lambda row: row.locked,
}


@dataclass(frozen=True)
class _Change:
    key: str
    row: Row | None
    """None once the person is gone."""
    title: str
    detail: str
    problems: str


class PeopleScreen(Screen):
    def __init__(self, context: Context) -> None:
        super().__init__("People")
        self._context, self._station = context, context.station
        self._rows: list[Row] = []
        self._wanted = ""
        self.search, self.filter = Search("Search by name"), Choice("Show", {title: title for title in _FILTERS})
        self.roll, self.detail, self.banner = PeopleList(), Detail(), Banner()
        self.loading = Job(self, self._loaded, self.banner.fail)
        self._change = Job(self, self._changed, self.detail.outcome.fail)
        self._everybody = Job(self, self._all_reissued, self._all_failed)
        self._reissue_all = Button("Reissue everybody", self._start_reissuing, icon="reissue")
        add(self.header, self._reissue_all, Button("Enrol", self._enrol, "", "add-person"))
        self._right, self._pages = QStackedWidget(), QStackedWidget()
        self._right.addWidget(self.detail)
        self._right.addWidget(Card(Placeholder("search", "Nobody matches", "Try another spelling, or show everybody.")))
        left = holder(column(self.search, self.filter, (Card(self.roll, margin=5), 1), gap=8))
        left.setMinimumWidth(240)
        left.setMaximumWidth(360)
        self._listing, self._empty = holder(row((left, 1), (self._right, 2), gap=14)), self._nobody_yet()
        for page in (holder(row()), self._listing, self._empty):
            self._pages.addWidget(page)
        add(self.body, Progress(self._everybody, "Reissuing everybody…"), self.banner, (self._pages, 1))
        self._connect()

    def _connect(self) -> None:
        self.search.textChanged.connect(self._show_rows)
        self.search.returnPressed.connect(self.roll.setFocus)
        self.filter.currentIndexChanged.connect(self._show_rows)
        self.roll.chosen.connect(self._show_person)
        self.detail.request.connect(self._context.go)
        self.detail.reissue.clicked.connect(self._reissue)
        self.detail.unlock.clicked.connect(self._unlock)
        self.detail.remove.clicked.connect(self._remove)
        self.detail.revoke_wanted.connect(self._revoke)
        self._everybody.busy.connect(self._reissue_all.setDisabled)
        QShortcut(QKeySequence.StandardKey.Find, self, self.search.setFocus)
        QShortcut(QKeySequence.StandardKey.Refresh, self, self.reload)

    def _nobody_yet(self) -> Card:
        first = Button("Enrol someone", self._enrol, "primary", "add-person")
        sample = Button("Try with sample media", self._context.sample_wanted.emit, icon="play")
        buttons = row(STRETCH, first, *[sample] * (not self._context.sample), STRETCH)
        card = Card(
            Placeholder("people", "Nobody is enrolled yet", "One good photo or a few seconds will do.", buttons)
        )
        card.setFocusProxy(first)
        return card

    def entered(self) -> None:
        if request := self._context.take_request():
            self.search.clear()
            self.filter.setCurrentIndex(0)
            self._wanted = request.name
        self.banner.hide()
        self.detail.outcome.hide()
        self.reload()

    def event(self, event: QEvent) -> bool:
        """A command or the kiosk may have changed the station while another window was in front."""
        if event.type() == QEvent.Type.WindowActivate and self.isVisible() and not self._change.running:
            self.reload()
        return super().event(event)

    def reload(self) -> None:
        self.loading.start(lambda _: _everyone(self._station))

    def _loaded(self, rows: list[Row]) -> None:
        self._rows = rows
        self.subtitle.setText(f"{counted(len(rows), 'person', 'people') if rows else 'Nobody'} at this station")
        self._reissue_all.setVisible(bool(rows))
        page = self._listing if rows else self._empty
        if page is not self._pages.currentWidget() or self.hasFocus():
            self._pages.setCurrentWidget(page)
            if self.isVisible():
                (self.search if rows else self._empty).setFocus()
        self._show_rows()

    def _show_rows(self) -> None:
        words, passes = folded(self.search.text()), _FILTERS[self.filter.currentData()]
        self.roll.show_rows([row for row in self._rows if words in row.key and passes(row)], self._wanted)

    def _show_person(self) -> None:
        shown = self.roll.current
        self._right.setCurrentIndex(0 if shown else 1)
        if shown:
            if shown.key != self._wanted:
                self.detail.outcome.hide()
            self._wanted = shown.key
            self.detail.show_row(shown)

    def _enrol(self) -> None:
        self._context.go("enrol", ScreenRequest())

    def _name(self) -> str:
        return self.detail.name.text()

    def _apply(self, name: str, verb: Callable[[], Reissued | object], title: str, detail: str = "") -> None:
        def work(_: Task) -> _Change:
            problems = " ".join(getattr(verb(), "problems", ()))
            person = self._station.person(name)
            now = Row.of(person, self._station.settings()) if person else None
            return _Change(folded(name), now, title, detail, problems)

        self.loading.abandon()
        self.banner.hide()
        self._change.start(work)

    def _changed(self, change: _Change) -> None:
        self._loaded([now for row in self._rows if (now := change.row if row.key == change.key else row)])
        banner = self.detail.outcome if self.roll.current and self._wanted == change.key else self.banner
        banner.tell(Tone.WARNING if change.problems else Tone.GOOD, change.title, change.problems or change.detail)

    def _reissue(self) -> None:
        name = self._name()
        done = "The old template no longer matches. No new capture is needed."
        self._apply(name, lambda: self._station.reissue(name), "Reissued under a new key", done)

    def _unlock(self) -> None:
        name = self._name()
        self.roll.setFocus()
        self._apply(name, lambda: self._station.unlock(name), "Unlocked")

    def _revoke(self, enrolment: Enrolment) -> None:
        name, modality = enrolment.name, enrolment.modality
        confirm(
            self,
            f"Revoke the {modality} of {name}?",
            "The template and its key are deleted. They stay listed, and must enrol again to use it.",
            "Revoke",
            lambda: self._apply(name, lambda: self._station.revoke(name, modality), f"The {modality} was revoked"),
        )

    def _remove(self) -> None:
        name = self._name()
        confirm(
            self,
            f"Remove {name}?",
            "Their templates and keys are deleted. This cannot be undone.",
            "Remove",
            lambda: self._apply(name, lambda: self._station.remove(name), f"Removed {name}"),
        )

    def _start_reissuing(self) -> None:
        self.banner.hide()
        self.detail.outcome.hide()
        self._everybody.start(lambda task: self._station.reissue_all(task.progress))

    def _all_reissued(self, done: Reissued) -> None:
        title = f"Reissued {counted(len(done.enrolments), 'enrolment')}, and replaced the store's key"
        self.banner.tell(Tone.WARNING if done.problems else Tone.GOOD, title, " ".join(done.problems[:3]))
        self.reload()

    def _all_failed(self, error: ReguiseError) -> None:
        cause = "" if isinstance(error, Cancelled) else f"{error} "
        self.banner.tell(Tone.WARNING, "Not everybody was reissued", f"{cause}Start again to finish.")
        self.reload()


def _everyone(station: Station) -> list[Row]:
    settings = station.settings()
    return [Row.of(person, settings) for person in station.people()]
