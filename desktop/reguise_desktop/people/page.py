"""The right-hand side of People: one person's page, or what can be done to several at once."""

from reguise.frontend import FACTORS, PIN_ONLY, REISSUE_LIMITS, Enrolment, Modality, Person, Settings, day_text, ways_in
from reguise_desktop.context import Context, ScreenRequest
from reguise_desktop.people.changes import Changes
from reguise_desktop.people.enrolment_card import EnrolmentCard
from reguise_desktop.people.history import History
from reguise_desktop.people.standing import Standing
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import DIVIDER, Button, MenuButton, MenuItems
from reguise_desktop.widgets.layout import STRETCH, Card, Columns, Facts, add, column, row, scrolling
from reguise_desktop.widgets.notices import Banner, Placeholder
from reguise_desktop.widgets.text import NameLabel, tooltip
from reguise_desktop.wording import MENDED_BY_A_PIN, listed, people_count

_SIDE_BY_SIDE = 1000


class PersonPage(Card):
    def __init__(self, context: Context, changes: Changes, history: History) -> None:
        super().__init__(gap=8, margin=14)
        self.name, self.facts, self.history = NameLabel(role="large"), Facts(), history
        self._suspend = Button("Suspend", lambda: changes.suspend(not changes.person.suspended))
        self._reissue = Button("Revoke & reissue", changes.reissue, icon="reissue")
        self._add_pin = Button("Add a PIN", lambda: context.go("pin", self._without_pin(changes.person)))
        self._extend = Button("Extend…", changes.extend)
        self._invite = Button("Invite…", changes.invite)
        self.lockout = Banner(Button("Unlock", changes.unlock))
        self.obstacle = Banner(self._add_pin, self._extend, self._invite)
        self.cards = [EnrolmentCard(context, factor) for factor in FACTORS]
        for card in self.cards:
            card.revoke_wanted.connect(changes.revoke)
        more = MenuButton("More for this person", lambda: _menu(changes))
        actions = row(Button("Edit…", changes.edit, icon="edit"), self._suspend, self._reissue, STRETCH, more)
        self._reissue.setToolTip(tooltip(REISSUE_LIMITS))
        record = column(self.facts, 4, *self.cards, STRETCH, gap=8)
        both = Columns((record, 4), (self.history, 5), least=_SIDE_BY_SIDE, gap=22)
        add(self.body, self.name, actions, (scrolling(column(self.lockout, self.obstacle, (both, 1), gap=8)), 1))

    def show_standing(self, standing: Standing, kiosk_rules: Settings | None) -> None:
        person, cause = standing.person, standing.obstacle
        self.name.setText(person.name)
        self.name.setToolTip(tooltip(person.name))
        self._suspend.relabel("Resume" if person.suspended else "Suspend")
        self._reissue.setVisible(any(enrolment.active for enrolment in person.enrolments))
        if standing.locked:
            self.lockout.show_message(Tone.BAD, "Locked out", "Too many failed attempts.", "lock")
        if cause:
            self.obstacle.show_causes(Tone.WARNING, "Cannot use the kiosk" if standing.only_at_kiosk else "", cause)
        self.lockout.setVisible(standing.locked)
        self.obstacle.setVisible(cause is not None)
        self._add_pin.setVisible(cause is not None and cause.code in MENDED_BY_A_PIN)
        self._invite.setVisible(standing.invitable and kiosk_rules is not None)
        self._extend.setVisible(person.expired)
        self.facts.show_facts(_facts(person, None if cause else kiosk_rules))
        for card in self.cards:
            card.show_person(person)
        self.history.show_person(person)

    @staticmethod
    def _without_pin(person: Person) -> ScreenRequest:
        usable = (each for each in person.enrolments if each.active and each.listing and each.listing.installed)
        return ScreenRequest(person, next((each.modality for each in usable if not each.pin), Modality.FACE))


def _menu(changes: Changes) -> MenuItems:
    staff = changes.person.staff
    return {
        "No longer staff" if staff else "Make staff": lambda: changes.make_staff(not staff),
        "Everything held on them…": changes.show_held,
        "Print their consent form…": lambda: changes.consent_form(changes.person),
        **DIVIDER,
        "Remove…": changes.remove,
    }


def _facts(person: Person, kiosk_rules: Settings | None) -> list[tuple[str, str]]:
    consent = person.consent
    facts = [
        ("Number", person.number or ""),
        ("Staff", _staff(person)),
        ("Last day", day_text(person.until) if person.until else ""),
        ("Consent", f"{consent.how}, {day_text(consent.at)}" if consent else "Not recorded"),
        ("Linux account", person.account or ""),
    ]
    if kiosk_rules and (ways := ways_in(person, kiosk_rules)):
        listing = "\nor ".join(" and ".join(map(_asked, way)) for way in ways)
        facts.append(("Gets in with", listing[0].upper() + listing[1:]))
    return [(caption, value) for caption, value in facts if value]


def _staff(person: Person) -> str:
    ready = any(each.active and each.pin and each.modality != PIN_ONLY for each in person.enrolments)
    return "" if not person.staff else "Yes" if ready else "Yes, once they have a face or a voice with a PIN"


def _asked(enrolment: Enrolment) -> str:
    if enrolment.modality == PIN_ONLY:
        return "their number and a PIN"
    return f"their {enrolment.modality}{' with its PIN' if enrolment.pin else ' with no PIN'}"


class SeveralPage(Card):
    def __init__(self, changes: Changes) -> None:
        self._suspend = Button("Suspend", lambda: changes.suspend(True), icon="pause")
        self._resume = Button("Resume", lambda: changes.suspend(False), icon="play")
        extend = Button("Extend…", changes.extend, icon="calendar")
        export = Button("Export…", changes.export, icon="export")
        remove = Button("Remove…", changes.remove, icon="remove")
        self._invite = Button("Invite…", changes.invite, "primary", "print")
        buttons = (
            row(STRETCH, self._suspend, self._resume, extend, STRETCH),
            row(STRETCH, self._invite, export, remove, STRETCH),
        )
        self._notice = Placeholder("people", "", "", *buttons, widest=440)
        super().__init__(self._notice)

    def show_rows(self, rows: list[Standing], *, invites: bool) -> None:
        people = [row.person for row in rows]
        self._invite.setVisible(invites and any(row.invitable for row in rows))
        self._notice.show_message("people", Tone.ACCENT, f"{people_count(len(people))} selected", listed(people, 6))
        self._suspend.setEnabled(not all(person.suspended for person in people))
        self._resume.setEnabled(any(person.suspended for person in people))
