"""Enrolling at the kiosk, on an invitation or with staff at hand."""

from reguise.engines.catalogue import ENGINES, default_engine
from reguise.engines.listing import Modality
from reguise.errors import Cause, PinRequired, Rejected
from reguise.station.attempts.running import LiveFor
from reguise.station.enrolments import enrolling
from reguise.station.history.activity import Action, event, save
from reguise.station.kiosk import invitations
from reguise.station.members import people
from reguise.station.members.people import Person
from reguise.station.records import PIN_ONLY, Factor, read_settings
from reguise.storage.store import Store

CONSENT = "Agreed to the privacy notice on the kiosk's screen"

PIN_NEEDED = Cause("pin-needed-too", "You need a PIN as well.")

Way = tuple[Factor, ...]


class Enrollee:
    """Someone who may enrol now. A name in the place of a `Person` is a newcomer's."""

    def __init__(self, store: Store, who: Person | str, *, code: str = "", staff_id: str = "") -> None:
        self._store, self._who, self._code, self._staff_id = store, who, code, staff_id
        self.name, self.is_new = (who, True) if isinstance(who, str) else (who.name, False)
        self._held = [] if isinstance(who, str) else [each for each in who.enrolments if each.active]
        self._damaged = () if isinstance(who, str) else who.damaged
        self._done = set[Factor]()
        with store.session() as session:
            self._settings = read_settings(session)
        self.ways = self._ways()
        """Each would be enough to get in."""

    def needs_pin(self, way: Way) -> bool:
        """As far as can be told before the capture."""
        engines = [ENGINES[default_engine(Modality(factor))] for factor in way if factor != PIN_ONLY]
        too_weak = all(engine.needs_pin for engine in engines)
        return too_weak or self._settings.kiosk_require_pin or any(each.pin for each in self._held)

    def left_of(self, way: Way) -> Way:
        """What is still to be captured."""
        return tuple(factor for factor in way if factor not in self._done)

    def enroll(self, way: Way, pin: str | None, live: LiveFor) -> str:
        """They have agreed to the notice. Returns their id. It can be called again if it raises."""
        assert way in self.ways
        if pin is None and self.needs_pin(way):
            raise PinRequired(PIN_NEEDED)
        for factor in self.left_of(way):
            self._require_code()
            replaces = factor in self._damaged or any(each.modality == factor for each in self._held)
            details = {} if factor == PIN_ONLY else {"consent": CONSENT}
            request = enrolling.Request(factor, pin=pin, ask_pin=_lacks_pin, replace=replaces, details=details)
            sources = () if factor == PIN_ONLY else live(Modality(factor))
            made = enrolling.enroll(self._store, self._who, request, sources)
            self._done.add(factor)
            self._who, self._code = self._log(made), ""
        return made.person_id

    def _ways(self) -> list[Way]:
        has_number = not isinstance(self._who, str) and self._who.number
        alone: list[Way] = [(PIN_ONLY,)] if has_number else []
        if not self._settings.kiosk_require_both:
            return [(Modality.FACE,), (Modality.VOICE,), *alone]
        missing = tuple(modality for modality in Modality if all(each.modality != modality for each in self._held))
        return [missing or tuple(Modality), *alone]

    def _require_code(self) -> None:
        """The operator may have changed their mind while the notice was being read."""
        with self._store.session() as session:
            if self._code and invitations.holder(session, self._code) is None:
                raise Rejected(invitations.WRONG_CODE)

    def _log(self, made: people.Enrolment) -> Person:
        """That a face is enrolled already is for the operator to know, and not the visitor."""
        entry = "Enrolled at the kiosk" + (", with their code." if self._code else ".")
        if any(warning == enrolling.SAME_FACE for warning in made.warnings):
            entry += " This face seems to be enrolled already, as someone else."
        with self._store.session() as session:
            person = people.find(session, made.person_id)
            save(session, event(Action.ENROLL, person, made.modality, detail=entry, by=self._staff_id))
            return people.view(session, person)


def _lacks_pin() -> str:
    raise PinRequired(PIN_NEEDED)
