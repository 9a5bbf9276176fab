"""The steps between the name and the capture: what is enrolled and with whose consent, and whether it takes a PIN."""

from typing import Any

from PySide6.QtWidgets import QCheckBox, QWidget

from reguise.errors import UsageError
from reguise.frontend import ENGINES, PIN_ONLY, Factor, Listing, Modality, Person, Settings, default_engine, miss_rate
from reguise_desktop.capture.form import FactorChoice
from reguise_desktop.context import Purpose
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Choice, Entry
from reguise_desktop.widgets.layout import STRETCH, Card, column, field, holder
from reguise_desktop.widgets.notices import Banner
from reguise_desktop.widgets.secrets import Secret, new_pin
from reguise_desktop.widgets.text import Label, restyle
from reguise_desktop.wording import factor_text

IN_PERSON = "In person, at the station"
_TERMS: dict[str, str] = {
    Modality.FACE: "A protected template of their face stays here until they ask for its removal. No picture is kept.",
    Modality.VOICE: "A protected template of their voice stays here until they ask for its removal. No sound is kept.",
    PIN_ONLY: "Their name, number and visits stay here until they ask for their removal. No face or voice is taken.",
}


class Consent(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.kind, self.agrees, self.how = FactorChoice(), QCheckBox("This person agrees"), Entry("")
        self.remark, self._terms = Banner(), Label(role="muted", wrap=True)
        terms = Card(self.agrees, self._terms, gap=6, margin=12, role="well")
        self.setLayout(column(self.kind, self.remark, terms, field("How they agreed", self.how), STRETCH))
        self.setFocusProxy(self.agrees)
        self.kind.changed.connect(self._ask_anew)

    def begin(self, person: Person | None, factor: Factor) -> None:
        self.how.setText(person.consent.how if person and person.consent else IN_PERSON)
        self.kind.choose(factor)
        self._ask_anew()

    def _ask_anew(self) -> None:
        self._terms.setText(_TERMS[self.kind.factor])
        self.agrees.setChecked(False)


class Protection(QWidget):
    """A PIN is ticked to begin with if the person has one for any way in, or if the station will need one."""

    def __init__(self) -> None:
        super().__init__()
        self._settings, self._guarded, self._pin_was_chosen = Settings(), list[str](), False
        self.with_pin, self.pin = QCheckBox("Protect with a PIN"), new_pin("PIN")
        self.no_prompts, self.engine, self.number = QCheckBox("Cannot follow the prompts"), Choice(""), Entry("")
        self._why_pin, self._accuracy, self._excuse = (Label(role="muted", wrap=True) for _ in range(3))
        self._prompts = Card(self.no_prompts, self._excuse, gap=6, margin=12, role="well")
        self._engines = holder(column(field("Engine", self.engine), self._accuracy, gap=5))
        self._number = holder(field("Member number", self.number))
        pin = Card(self.with_pin, self._why_pin, self.pin, gap=6, margin=12, role="well")
        self.setLayout(column(self._number, pin, self._prompts, self._engines, STRETCH))
        self.with_pin.clicked.connect(self._pin_chosen)
        self.no_prompts.toggled.connect(self._follow)
        self.engine.currentIndexChanged.connect(self._follow)

    @property
    def listing(self) -> Listing | None:
        """None for a PIN alone."""
        return ENGINES.get(self.engine.currentData())

    def begin(self, factor: Factor, person: Person | None, settings: Settings, *, has_number: bool) -> None:
        before = person.enrolment(factor) if person else None
        self._settings, self._pin_was_chosen = settings, False
        self._guarded = [each.modality for each in (person.enrolments if person else ()) if each.active and each.pin]
        self.pin.clear()
        self.number.clear()
        self._number.setVisible(factor == PIN_ONLY and not has_number)
        self.no_prompts.setChecked(bool(before and not before.prompts and factor != PIN_ONLY))
        self._prompts.setVisible(factor != PIN_ONLY)
        cannot = "turn their head" if factor is Modality.FACE else "read digits aloud in English"
        self._excuse.setText(f"For someone who cannot {cannot}. A PIN then stands in for the prompts.")
        best = None if factor == PIN_ONLY else default_engine(Modality(factor))
        titles = {name: each.title for name, each in ENGINES.items() if each.modality is factor and each.installed}
        self.engine.offer({name: f"{title} (best)" if name == best else title for name, title in titles.items()}, best)
        self._engines.setVisible(factor != PIN_ONLY and Purpose.of(settings) is Purpose.LAB)
        self._follow()

    def chosen(self) -> dict[str, Any]:
        """As `Station.enroll` takes it. Raises `UsageError`."""
        number = self.number.text().strip()
        if not (number or self._number.isHidden()):
            raise UsageError("A PIN alone needs a member number too.")
        return ({"number": number} if number else {}) | {
            "pin": self.pin.value() if self.with_pin.isChecked() else None,
            "drop_pin": bool(self._guarded) and not self.with_pin.isChecked(),
            "prompts": not self.no_prompts.isChecked(),
            "engine": self.engine.currentData(),
        }

    def _pin_chosen(self) -> None:
        self._pin_was_chosen = True
        self._follow()

    def _follow(self) -> None:
        listing, purpose = self.listing, Purpose.of(self._settings)
        weak = listing is not None and listing.needs_pin
        why = ""
        if self._guarded:
            ways = " and ".join(map(factor_text, self._guarded)).replace("PIN", "number")
            why = f"They use a PIN with their {ways}. Without one here, this way in would need none."
        elif purpose is Purpose.KIOSK and (weak or self._settings.kiosk_require_pin):
            why = "The kiosk will not admit them without one."
        elif weak and purpose is not Purpose.LAB:
            why = "This engine is weak alone."
        forced = listing is None or self.no_prompts.isChecked()
        if forced or not self._pin_was_chosen:
            self.with_pin.setChecked(forced or bool(why))
        with_pin = self.with_pin.isChecked()
        self.with_pin.setDisabled(forced)
        self.pin.setVisible(with_pin)
        self._why_pin.say("Let them type it themselves." if forced else why or "Optional. They type it at each visit.")
        restyle(self._why_pin, tone=Tone.WARNING if why and not with_pin else "")
        self.setFocusProxy(self.number if not self._number.isHidden() else self.pin if with_pin else self.with_pin)
        if listing:
            self._accuracy.setText(f"On our test sets, it turns away {miss_rate(listing, with_pin)} of real attempts.")


class CurrentPin(QWidget):
    """In the place of `Protection`, when an enrolment that has a PIN is added to."""

    def __init__(self) -> None:
        super().__init__()
        self.pin = Secret("PIN")
        self.setLayout(column(field("Their PIN", self.pin), STRETCH))
        self.setFocusProxy(self.pin)
