"""Enrol, one step at a time: who, consent, a PIN, and the capture."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from reguise.errors import UsageError
from reguise.frontend import Modality, Person, Settings, cleaned, sample_people, with_number
from reguise_desktop.context import Context, EnrolMode, ScreenRequest
from reguise_desktop.enrol.capturing import Capturing, Order
from reguise_desktop.enrol.options import IN_PERSON, Consent, CurrentPin, Protection
from reguise_desktop.enrol.who import Who
from reguise_desktop.jobs import Job
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.layout import STRETCH, Card, Screen, add, column, row, scrolling
from reguise_desktop.widgets.notices import Banner, StepMarks
from reguise_desktop.widgets.text import NameLabel, restyle
from reguise_desktop.wording import factor_text

WHO, CONSENT, PIN, CAPTURE = STEPS = ("Who", "Consent", "PIN", "Capture")
_JOINING = {
    EnrolMode.LOOK: "This adds another look, such as glasses, to their enrolment.",
    EnrolMode.UPGRADE: "This moves their enrolment to the newer, more accurate version.",
}


class EnrolScreen(Screen):
    def __init__(self, context: Context) -> None:
        super().__init__("Enrol")
        self._context, self._station = context, context.station
        self._request, self._settings, self._details = ScreenRequest(), Settings(), dict[str, str]()
        self._step, self._loaded = WHO, False
        self.who, self.consent, self.protection, self.current = Who(), Consent(), Protection(), CurrentPin()
        self.capturing = Capturing(context)
        self.stage = self.capturing.stage
        self._marks, self._heading, self.banner = StepMarks(STEPS), NameLabel(role="large"), Banner()
        self._back, self._forward = Button("Back", self._go_back, icon="left"), Button("", self._go_on, "primary")
        self._next = Button("Enrol someone else", self.begin, icon="add-person")
        self._done = Button("Done", self._finish)
        self._forms, self._pages = QStackedWidget(), QStackedWidget()
        for form in (self.who, self.consent, self.protection, self.current):
            self._forms.addWidget(scrolling(column(form)))
        self._card = Card(self._heading, self.banner, (self._forms, 1), margin=18)
        self._pages.addWidget(self._card)
        self._pages.addWidget(self.capturing)
        buttons = row(self._back, STRETCH, self._next, self._done, self._forward)
        add(self.header, (self._marks, 3))
        add(self.body, (self._pages, 1), buttons)
        self._loading = Job(self, lambda loaded: self._load(*loaded), self.banner.fail)
        self._numbering = Job(self, lambda _: self._ask_consent(), self.banner.fail)
        self._connect()

    def _connect(self) -> None:
        self.who.picked.connect(self._pick)
        for entered in (self.who.entered, self.protection.pin.entered, self.current.pin.entered):
            entered.connect(self._forward.click)
        for changed in (self.who.changed, self.consent.kind.changed, self.consent.agrees.toggled):
            changed.connect(self._follow)
        self.capturing.changed.connect(self._follow)
        self.capturing.next_wanted.connect(self.begin)

    def entered(self) -> None:
        self.begin(self._context.take_request())

    def begin(self, request: ScreenRequest | None = None) -> None:
        """With a person in the request, the first step is passed over."""
        self.left()
        self._request, self._details, self._loaded = request or ScreenRequest(), {}, False
        self._loading.start(lambda _: (self._station.people(), self._station.settings()))
        if self._request.person:
            self._ask_consent()
        else:
            self.who.name.setText(sample_people(Modality.FACE)[-1].name if self._context.sample else "")
            self._show(WHO, self.who)

    def left(self) -> None:
        self.capturing.forget()
        self._numbering.abandon()
        self.who.clear()
        self.protection.pin.clear()
        self.current.pin.clear()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter on a check box goes on, as it does in a field."""
        boxes = self.consent.agrees, self.protection.with_pin, self.protection.no_prompts
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and any(box is self.focusWidget() for box in boxes):
            self._forward.click()
        else:
            super().keyPressEvent(event)

    def _load(self, everyone: list[Person], settings: Settings) -> None:
        self._settings, self._loaded = settings, True
        self.who.show_roster(everyone)
        self._follow()

    @property
    def _mode(self) -> EnrolMode:
        person, factor = self._request.person, self.consent.kind.factor
        if self._request.mode in _JOINING:
            return self._request.mode
        return EnrolMode.REPLACE if person and (person.enrolment(factor) or factor in person.damaged) else EnrolMode.NEW

    @property
    def _label(self) -> str:
        person = self._request.person
        return person.label if person else with_number(self.who.name.text().strip(), self._details.get("number"))

    def _show(self, step: str, page: QWidget) -> None:
        self._step = step
        self._marks.mark(step)
        self._heading.setText("Who is it?" if step == WHO else self._label)
        self.banner.hide()
        self._pages.setCurrentWidget(page if page is self.capturing else self._card)
        for number in range(self._forms.count()):
            if (area := self._forms.widget(number)) and area.isAncestorOf(page):
                self._forms.setCurrentIndex(number)
        self._follow()
        self.setFocusProxy(page)
        page.setFocus()

    def _follow(self) -> None:
        made, step, allowed, verb = self.capturing.made is not None, self._step, self._loaded, "Continue"
        if step == WHO and self.who.name.text().strip() and not self.who.member:
            verb = "Add as a new member"
        elif step == CONSENT:
            self._remark()
            allowed &= self.consent.agrees.isChecked()
            verb = "Replace it" if self._mode is EnrolMode.REPLACE else verb
        self._forward.relabel(verb)
        # While names on the roster fit, picking one is the likelier wish.
        restyle(self._forward, role="" if step == WHO and self.who.table.rows and not self.who.member else "primary")
        self._forward.setEnabled(allowed)
        self._forward.setVisible(step != CAPTURE)
        self._back.setVisible(not made and step != WHO)
        for button in (self._next, self._done):
            button.setVisible(made)
        for button in (self._back, self._next, self._done):
            button.setDisabled(self.stage.job.running)

    def _remark(self) -> None:
        """Say what this does to an enrolment that exists."""
        mode, remark = self._mode, self.consent.remark
        if mode is EnrolMode.NEW:
            remark.hide()
        elif mode in _JOINING:
            remark.show_message(Tone.ACCENT, "", _JOINING[mode])
        else:
            detail = "It works until the new one is stored. If this is someone else, go back and give them a number."
            remark.show_message(
                Tone.WARNING, f"Their {factor_text(self.consent.kind.factor)} is enrolled already", detail
            )

    def _go_on(self) -> None:
        ahead: dict[str, Callable[[], None]] = {WHO: self._take_name, CONSENT: self._ask_pin, PIN: self._capture}
        try:
            ahead[self._step]()
        except UsageError as error:
            self.banner.fail(error)

    def _go_back(self) -> None:
        if self._step == CAPTURE and (page := self._pin_page):
            self._show(PIN, page)
        elif self._step in (CAPTURE, PIN):
            self._show(CONSENT, self.consent)
        else:
            self._request = ScreenRequest()
            self._show(WHO, self.who)

    def _finish(self) -> None:
        made = self.capturing.made
        self._context.go("people", ScreenRequest(made.person if made else None))

    def _pick(self, person: Person, details: dict[str, str] | None = None) -> None:
        lacking = next((each for each in Modality if not person.enrolment(each)), Modality.FACE)
        self._request, self._details = ScreenRequest(person, lacking), details or {}
        self._ask_consent()

    def _take_name(self) -> None:
        self._details = details = self.who.details()
        if member := self.who.member:
            self._pick(member, details)
        elif self.who.same_name and not details.get("number"):
            raise UsageError("Several people have this name. Pick one from the list, or give a new member's number.")
        elif namesake := self.who.namesake:
            number = cleaned(self.who.earlier_number.text(), "earlier member's number")
            self._numbering.start(lambda _: self._station.edit(namesake, number=number))
        else:
            self._ask_consent()

    def _ask_consent(self) -> None:
        self.consent.begin(self._request.person, self._request.factor)
        self.consent.kind.setEnabled(self._request.mode not in _JOINING)
        self._show(CONSENT, self.consent)

    @property
    def _pin_page(self) -> QWidget | None:
        if self._mode not in _JOINING:
            return self.protection
        enrolment = self._request.person and self._request.person.enrolment(self.consent.kind.factor)
        return self.current if enrolment and enrolment.pin else None

    def _ask_pin(self) -> None:
        person = self._request.person
        has_number = bool(self._details.get("number") or (person and person.number))
        self.protection.begin(self.consent.kind.factor, person, self._settings, has_number=has_number)
        if page := self._pin_page:
            self._show(PIN, page)
        else:
            self._capture()

    def _capture(self) -> None:
        options: dict[str, Any] = {"pin": self.current.pin.value()} if self._pin_page is self.current else {}
        if self._mode not in _JOINING:
            options = self._details | self.protection.chosen()
            options["consent"] = self.consent.how.text().strip() or IN_PERSON
        who = self._request.person or self.who.name.text()
        self._show(CAPTURE, self.capturing)
        self.capturing.begin(Order(who, self.consent.kind.factor, self._mode, options))
        self.capturing.setFocus()
