"""The right-hand side of People: one person's page, or what can be done to several at once."""

from reguise.frontend import PIN_ONLY, REISSUE_LIMITS, Modality, Person, Settings, ways_in
from reguise_desktop.context import Context, ScreenRequest
from reguise_desktop.people.changes import Changes
from reguise_desktop.people.enrolment_card import EnrolmentCard
from reguise_desktop.people.history import History
from reguise_desktop.people.standing import Standing
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.layout import STRETCH, Card, Columns, Facts, add, column, row, scrolling
from reguise_desktop.widgets.notices import Banner, Placeholder
from reguise_desktop.widgets.text import Label, NameLabel, tooltip
from reguise_desktop.wording import MENDED_BY_A_PIN, day_text, factor_text, listed, people_count

_SIDE_BY_SIDE = 1000


class PersonPage(Card):
    def __init__(self, context: Context, changes: Changes, history: History) -> None:
        super().__init__(gap=8, margin=14)
        self.name, self.facts, self.history = NameLabel(role="large"), Facts(), history
        self._suspend = Button("Suspend", lambda: changes.suspend(not changes.person.suspended))
        self._reissue = Button("Revoke & reissue", changes.reissue, icon="reissue")
        self._add_pin = Button("Add a PIN", lambda: context.go("pin", self._without_pin(changes.person)))
        self._extend = Button("Extend…", changes.extend)
        self.lockout, self.obstacle = Banner(Button("Unlock", changes.unlock)), Banner(self._add_pin, self._extend)
        self.cards = [EnrolmentCard(context, factor) for factor in (*Modality, PIN_ONLY)]
        for card in self.cards:
            card.revoke_wanted.connect(changes.revoke)
        held = Button("Everything held", lambda: context.go("dossier", ScreenRequest(changes.person)), icon="print")
        remove = Button("Remove this person", changes.remove, "quiet", "remove", bare=True)
        actions = row(Button("Edit…", changes.edit, icon="edit"), self._suspend, held, STRETCH, remove)
        reissuing = row(self._reissue, (Label(REISSUE_LIMITS, "small", wrap=True), 1), gap=12)
        record = column(self.facts, 4, *self.cards, 2, reissuing, STRETCH, gap=8)
        both = Columns((record, 4), (self.history, 5), least=_SIDE_BY_SIDE, gap=22)
        add(self.body, self.name, actions, (scrolling(column(self.lockout, self.obstacle, (both, 1), gap=8)), 1))

    def show_standing(self, standing: Standing, kiosk_rules: Settings | None) -> None:
        person, cause = standing.person, standing.obstacle
        self.name.setText(person.name)
        self.name.setToolTip(tooltip(person.name))
        self._suspend.relabel("Resume" if person.suspended else "Suspend")
        self._reissue.setEnabled(any(enrolment.active for enrolment in person.enrolments))
        if standing.locked:
            self.lockout.tell(Tone.BAD, "Locked out", "Too many failed attempts.", "lock")
        if cause:
            self.obstacle.tell_causes(Tone.WARNING, "Cannot use the kiosk" if standing.only_at_kiosk else "", cause)
        self.lockout.setVisible(standing.locked)
        self.obstacle.setVisible(cause is not None)
        self._add_pin.setVisible(cause is not None and cause.code in MENDED_BY_A_PIN)
        self._extend.setVisible(person.expired)
        self.facts.show_facts(_facts(person, None if cause else kiosk_rules))
        for card in self.cards:
            card.show_person(person)
        self.history.show_person(person)

    @staticmethod
    def _without_pin(person: Person) -> ScreenRequest:
        usable = (each for each in person.enrolments if each.active and each.listing and each.listing.installed)
        return ScreenRequest(person, next((each.modality for each in usable if not each.pin), Modality.FACE))


def _facts(person: Person, kiosk_rules: Settings | None) -> list[tuple[str, str]]:
    consent = person.consent
    facts = [
        ("Number", person.number or ""),
        ("Last day", day_text(person.until) if person.until else ""),
        ("Consent", f"{consent.how}, {day_text(consent.at)}" if consent else "Not recorded"),
        ("Linux account", person.account or ""),
    ]
    if kiosk_rules and (ways := ways_in(person, kiosk_rules)):
        asked = (
            f"{factor_text(each.modality)}{' with its PIN' if each.pin and each.engine else ''}" for each in ways[0]
        )
        facts.append(("The kiosk asks", f"Their {' and '.join(asked)}"))
    return [(caption, value) for caption, value in facts if value]


class SeveralPage(Card):
    def __init__(self, changes: Changes) -> None:
        self._suspend = Button("Suspend", lambda: changes.suspend(True), icon="pause")
        self._resume = Button("Resume", lambda: changes.suspend(False), icon="play")
        extend = Button("Extend…", changes.extend, icon="calendar")
        export, remove = (
            Button("Export…", changes.export, icon="export"),
            Button("Remove…", changes.remove, icon="remove"),
        )
        buttons = row(STRETCH, self._suspend, self._resume, extend, STRETCH), row(STRETCH, export, remove, STRETCH)
        self._notice = Placeholder("people", "", "", *buttons, widest=440)
        super().__init__(self._notice)

    def show_people(self, people: list[Person]) -> None:
        self._notice.tell("people", Tone.ACCENT, f"{people_count(len(people))} selected", listed(people, 6))
        self._suspend.setEnabled(not all(person.suspended for person in people))
        self._resume.setEnabled(any(person.suspended for person in people))
