"""One of a person's enrolments, or the lack of it, and where the operator can go from there."""

from collections.abc import Callable

from PySide6.QtCore import Signal

from reguise.frontend import ENGINES, PIN_ONLY, Enrolment, Factor, Modality, Person, counted, default_engine
from reguise_desktop.context import Context, EnrolMode, ScreenRequest
from reguise_desktop.people.picture import TemplatePicture
from reguise_desktop.widgets.controls import DIVIDER, Button, MenuButton, MenuItems
from reguise_desktop.widgets.dialogs import explain
from reguise_desktop.widgets.layout import STRETCH, Card, add, column, holder, row
from reguise_desktop.widgets.text import Label
from reguise_desktop.wording import ago, factor_text, factor_title


class EnrolmentCard(Card):
    revoke_wanted = Signal(object)
    """With the factor."""

    def __init__(self, context: Context, factor: Factor) -> None:
        super().__init__(gap=8, margin=10, role="well")
        self._context, self._factor, what = context, factor, factor_text(factor)
        self._person: Person | None = None
        self._enrolment: Enrolment | None = None
        self._better = EnrolMode.REPLACE
        self.picture = TemplatePicture(factor)
        self._lines, self._why = Label(role="small", wrap=True), Label(role="small", wrap=True)
        self._verify, self._enrol = Button("Verify", self._opens("verify")), Button("Enrol", self._enrol_anew)
        self._verify.setAccessibleName(f"Verify: {what}")
        self._enrol.setAccessibleName(f"Enrol: {what}")
        self._more = MenuButton(f"More for the {what}", self._menu)
        improve = Button("Move to it", lambda: self._opens("enrol", self._better)(), "link")
        improve.setAccessibleName(f"Move to it: {what}")
        self._offer = holder(row((self._why, 1), improve))
        words = column(STRETCH, Label(factor_title(factor), "strong"), self._lines, STRETCH, gap=2)
        add(self.body, row(self.picture, 4, (words, 1), self._verify, self._enrol, self._more, gap=6), self._offer)

    def show_person(self, person: Person) -> None:
        self._person, self._enrolment = person, person.enrolment(self._factor)
        enrolment, damaged = self._enrolment, self._factor in person.damaged
        self.picture.show_digest(enrolment.template_digest if enrolment else b"")
        self._verify.setVisible(enrolment is not None)
        self._enrol.setVisible(enrolment is None)
        self._more.setVisible(enrolment is not None or damaged)
        revoked = next((each.revoked_at for each in person.enrolments if each.modality == self._factor), None)
        absent = "Damaged. Restore a backup, or enrol again." if damaged else "Not enrolled"
        self._lines.setText(_described(enrolment) if enrolment else f"Revoked {ago(revoked)}" if revoked else absent)
        self._offer.setVisible(enrolment is not None and self._can_improve(enrolment))

    def _can_improve(self, enrolment: Enrolment) -> bool:
        if self._factor == PIN_ONLY or not (enrolment.listing and enrolment.listing.installed):
            return False
        other = ENGINES[default_engine(Modality(self._factor))].name != enrolment.engine
        self._better = EnrolMode.REPLACE if other else EnrolMode.UPGRADE
        self._why.setText("A more accurate engine is installed." if other else "A newer version is more accurate.")
        return other or enrolment.upgradable

    def _opens(self, route: str, mode: EnrolMode = EnrolMode.NEW) -> Callable[[], None]:
        return lambda: self._context.go(route, ScreenRequest(self._person, self._factor, mode))

    def _enrol_anew(self) -> None:
        assert self._person
        self._opens("enrol", EnrolMode.REPLACE if self._factor in self._person.damaged else EnrolMode.NEW)()

    def _menu(self) -> MenuItems:
        items: dict[str, Callable[[], object]] = {}
        if enrolment := self._enrolment:
            items["Change the PIN" if enrolment.pin else "Add a PIN"] = self._opens("pin")
            if enrolment.pin:
                items["Forgotten PIN"] = self._opens("forgotten-pin")
            if self._factor != PIN_ONLY:
                items["Add another look"] = self._opens("enrol", EnrolMode.LOOK)
                items["Enrol again"] = self._opens("enrol", EnrolMode.REPLACE)
            title = f"The {factor_text(self._factor)} of {enrolment.name}"
            items["Details"] = lambda: explain(self, title, _details(enrolment))
        return {**items, **DIVIDER, "Revoke…": lambda: self.revoke_wanted.emit(self._factor)}


def _described(enrolment: Enrolment) -> str:
    facts = [("With a PIN" if enrolment.pin else "No PIN")] if enrolment.engine else []
    facts += [counted(enrolment.looks, "look")] if enrolment.looks > 1 else []
    facts += ["no prompts"] if enrolment.engine and not enrolment.prompts else []
    return "\n".join(filter(None, (" · ".join(facts), _last_attempt(enrolment))))


def _details(enrolment: Enrolment) -> str:
    engine = enrolment.listing.title if enrolment.listing else "From a newer Reguise"
    lines = [f"Engine: {engine} ({enrolment.engine}, version {enrolment.version})"] if enrolment.engine else []
    lines += [f"Enrolled {ago(enrolment.enrolled_at)}", f"Key issued {ago(enrolment.key_issued_at)}"]
    return "\n".join([*lines, f"Id: {enrolment.person_id}"])


def _last_attempt(enrolment: Enrolment) -> str:
    if enrolment.last_attempt_at is None:
        return "No attempt yet"
    how = f"{counted(enrolment.failures, 'failure')}, the last" if enrolment.failures else "Last accepted"
    return f"{how} {ago(enrolment.last_attempt_at)}"
