"""One person: their enrolments, whether the kiosk admits them, and what the operator can do."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from reguise import ENGINES, REISSUE_LIMITS, Enrolment, Modality, counted
from reguise_desktop.context import ScreenRequest
from reguise_desktop.people.people_list import Row
from reguise_desktop.people.picture import TemplatePicture
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.layout import STRETCH, Card, Item, add, clear, column, row, rule, scrolling
from reguise_desktop.widgets.notices import Banner
from reguise_desktop.widgets.text import Label, NameLabel, tooltip
from reguise_desktop.wording import ago


def better_engine(enrolment: Enrolment) -> str | None:
    neural = f"{enrolment.modality}-neural"
    return neural if enrolment.active and enrolment.engine != neural and ENGINES[neural].installed else None


class Detail(Card):
    request = Signal(str, object)
    """With a place, and the `ScreenRequest` there."""
    revoke_wanted = Signal(object)

    def __init__(self) -> None:
        super().__init__(gap=10)
        self.name = NameLabel(role="large")
        self.remove = Button("Remove this person", None, "quiet", "remove", bare=True)
        self.reissue = Button("Revoke & reissue", None, "primary", "reissue")
        self.unlock = Button("Unlock", icon="unlock")
        self.outcome, self.lockout, self.kiosk = Banner(), Banner(self.unlock), Banner()
        self._enrolments = column(gap=8)
        middle = scrolling(column(self.outcome, self.lockout, self._enrolments, self.kiosk, STRETCH, gap=8))
        foot = row(self.reissue, (Label(REISSUE_LIMITS, "small", wrap=True), 1), gap=12)
        add(self.body, row((self.name, 1), self.remove), (middle, 1), rule(), foot)

    def show_row(self, shown: Row) -> None:
        person = shown.person
        self.name.setText(person.name)
        self.name.setToolTip(tooltip(person.name))
        self.reissue.setEnabled(any(enrolment.active for enrolment in person.enrolments))
        self.lockout.hide()
        self.kiosk.hide()
        if shown.locked:
            self.lockout.tell(Tone.BAD, "Locked out", "Too many failed attempts.", "lock")
        if shown.obstacle:
            self.kiosk.tell(Tone.MUTED, "Cannot use the kiosk", str(shown.obstacle), "kiosk")
        elif not shown.locked:
            asked = " and ".join(f"their {each.modality}{' with its PIN' * each.pin}" for each in shown.needs)
            self.kiosk.tell(Tone.MUTED, "Can use the kiosk", f"It asks for {asked}.", "kiosk")
        clear(self._enrolments)
        for modality, enrolment in ((Modality.FACE, person.face), (Modality.VOICE, person.voice)):
            self._enrolments.addWidget(self._card(ScreenRequest(person.name, modality), enrolment))

    def _card(self, request: ScreenRequest, enrolment: Enrolment | None) -> QWidget:
        modality = request.modality
        heading = row(Label(modality.capitalize(), "strong"), gap=6)
        offer: list[Item] = []
        if enrolment and enrolment.active:
            facts = [
                enrolment.engine,
                *["PIN"] * enrolment.pin,
                *[counted(enrolment.looks, "look")] * (enrolment.looks > 1),
            ]
            add(heading, Label(" · ".join(facts), "small"))
            lines = [f"Key issued {ago(enrolment.key_issued_at)}", _last_attempt(enrolment)]
            buttons = [self._button("Verify", request, "verify"), self._more(enrolment)]
            if better := better_engine(enrolment):
                again = self._button("Enrol again", _again(enrolment), "enrol")
                offer = [
                    rule(),
                    row((Label(f"{better} is installed, and more accurate.", "small", wrap=True), 1), again),
                ]
        else:
            lines = [f"Revoked {ago(enrolment.revoked_at)}" if enrolment and enrolment.revoked_at else "Not enrolled"]
            buttons = [self._button("Enrol", request, "enrol")]
        heading.addStretch()
        words = column(STRETCH, heading, *(Label(line, "small", wrap=True) for line in lines), STRETCH, gap=3)
        picture = TemplatePicture(enrolment.picture if enrolment else b"", modality)
        return Card(row(picture, 4, (words, 1), *buttons, gap=6), *offer, gap=8, margin=12, role="well")

    def _button(self, text: str, request: ScreenRequest, place: str) -> Button:
        button = Button(text, self._sends(place, request))
        button.setAccessibleName(f"{text}: {request.modality}")
        return button

    def _sends(self, place: str, request: ScreenRequest) -> Callable[[], None]:
        return lambda: self.request.emit(place, request)

    def _more(self, enrolment: Enrolment) -> Button:
        button = Button(f"More for the {enrolment.modality}", None, "quiet", "more", bare=True)
        menu = QMenu(button)
        look = ScreenRequest(enrolment.name, enrolment.modality, add=True, with_pin=enrolment.pin)
        menu.addAction("Add a second look", self._sends("enrol", look))
        menu.addAction("Enrol again", self._sends("enrol", _again(enrolment)))
        menu.addSeparator()
        menu.addAction("Revoke…", lambda: self.revoke_wanted.emit(enrolment))
        button.clicked.connect(lambda: menu.popup(button.mapToGlobal(button.rect().bottomLeft())))
        return button


def _again(enrolment: Enrolment) -> ScreenRequest:
    return ScreenRequest(enrolment.name, enrolment.modality, replace=True, with_pin=enrolment.pin)


def _last_attempt(enrolment: Enrolment) -> str:
    if enrolment.last_attempt_at is None:
        return "No attempt yet"
    how = f"{counted(enrolment.failures, 'failure')}, the last" if enrolment.failures else "Last accepted"
    return f"{how} {ago(enrolment.last_attempt_at)}"
