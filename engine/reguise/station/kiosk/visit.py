"""A visit: the time for which the kiosk's command runs for someone who was admitted."""

import os
import shlex
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from enum import Enum
from time import monotonic

from reguise.errors import Cause, DamagedRecord, StationError
from reguise.settings import KioskMode, Settings
from reguise.station.attempts.policy import Attempt, Outcome
from reguise.station.history.activity import Action, Selection, event, events, save
from reguise.station.kiosk.command import CANNOT_START, POLL_SECONDS, KioskCommand
from reguise.station.kiosk.presence import Stay
from reguise.station.members import people
from reguise.station.members.people import Person
from reguise.station.records import PersonRecord
from reguise.storage.session import Session
from reguise.storage.store import STATION_BUSY, Store

START_SECONDS = 3.0
"""A command that ends in an error this soon is taken not to have started."""
WARNING_SECONDS = 120.0
_RECENT = 20
"""A door's command may fail after other guests or strangers have tried."""
STANDING_SECONDS = 1.0
"""How often a visit checks that its member may still be here."""
WRAPPER = "REGUISE_VISIT_WRAPPER"
"""The locked-down kiosk names a program here that confines the visitors' program, whichever the operator chooses."""


class VisitEnd(Enum):
    PROGRAM_CLOSED = Cause("program-closed", "The program ended.")
    SIGNED_OUT = Cause("signed-out", "Signed out.")
    TIME_UP = Cause("time-up", "The time was up.")
    OPERATOR = Cause("ended-by-operator", "Ended by the operator.")
    STAFF = Cause("ended-by-staff", "Ended.")
    WITHDRAWN = Cause("access-withdrawn", "The member was removed, suspended or revoked, or their last day passed.")
    STATION_FAILED = Cause("visit-not-checked", "The station could no longer be read.")
    KIOSK_STOPPED = Cause("kiosk-stopped", "The kiosk was stopped.")


class Visit:
    """One thread calls `run`. Any other may read the time, extend it or end it. Its time runs on while it is locked."""

    def __init__(self, store: Store, admitted: Attempt, settings: Settings, member: Person | None) -> None:
        """`member` is as they were when admitted, and None for a guest."""
        self.admitted, self.at_door, self._member = admitted, settings.mode is KioskMode.DOOR, member
        self._began_expired, self._ended_by = bool(member and member.expired), ""
        self.extensions_left = settings.kiosk_extensions
        self._store, self._command, self._seconds = store, settings.kiosk_command, settings.kiosk_session_seconds
        self._began = monotonic()
        self._deadline = self._began + self._seconds
        self._end: VisitEnd | None = None

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._deadline - monotonic())

    @property
    def ends_soon(self) -> bool:
        return self.seconds_left <= min(WARNING_SECONDS, self._seconds / 2)

    def extend(self) -> None:
        if self.extensions_left:
            self.extensions_left -= 1
            self._deadline += self._seconds

    def end(self, why: VisitEnd, staff_id: str = "") -> None:
        """Have `run` close the program."""
        if self._end is None:
            self._ended_by, self._end = staff_id, why

    def run(self, stop: threading.Event, on_start: Callable[[], None], on_end: Callable[[VisitEnd], None]) -> None:
        """Run the command until the visit ends, and log that. `on_end` is called before the program is closed.

        If the command fails to start, the admission is logged as an error instead, and `StationError` is raised.
        """
        command, over = self._start(), threading.Event()
        # On a thread of its own, since the store may be busy for a while, and signing out must not wait for it.
        (watch := threading.Thread(target=self._watch, args=[over], name="visit", daemon=True)).start()
        try:
            on_start()
            why, seconds = self._wait(command, stop), monotonic() - self._began
            if why is VisitEnd.PROGRAM_CLOSED and seconds < START_SECONDS:
                self._require_success(command)
            on_end(why)
            self._log(Action.VISIT, "done", why.value, self._ended_by, seconds)
        finally:
            over.set()
            command.close()
            watch.join()

    def open_door(self, stop: threading.Event) -> None:
        """Run a door's command to its end. Raises as `run` does, whenever it fails.

        What it leaves running is left alone, since that may be what locks the door again.
        """
        if self._command:
            command = self._start()
            if self._wait(command, stop) is VisitEnd.PROGRAM_CLOSED:
                command.release()
                self._require_success(command)
            else:
                command.close()

    def log_resume(self, detail: str, staff_id: str) -> None:
        self._log(Action.RESUME, Outcome.ACCEPTED, detail, staff_id)

    def _start(self) -> KioskCommand:
        variables = {"REGUISE_NAME": self.admitted.name, "REGUISE_NUMBER": self.admitted.number or ""}
        wrapper = [] if self.at_door else shlex.split(os.environ.get(WRAPPER, ""))
        try:
            return KioskCommand([*wrapper, *self._command], variables)
        except StationError as error:
            raise self._not_started(error) from error

    def _require_success(self, command: KioskCommand) -> None:
        if code := command.exit_code:
            raise self._not_started(
                StationError(CANNOT_START(program=self._command[0], why=f"it ended with code {code}"))
            )

    def _wait(self, command: KioskCommand, stop: threading.Event) -> VisitEnd:
        while self._end is None:
            if command.exit_code is not None:
                self.end(VisitEnd.PROGRAM_CLOSED)
            elif not self.seconds_left:
                self.end(VisitEnd.TIME_UP)
            elif stop.wait(POLL_SECONDS):
                self.end(VisitEnd.KIOSK_STOPPED)
        return self._end

    def _watch(self, over: threading.Event) -> None:
        """Keep them on the roll until the visit is over, and end it if they may no longer be here."""
        stay = None
        while not over.is_set():
            try:
                with self._store.session() as session:
                    if self._withdrawn(session):
                        self.end(VisitEnd.WITHDRAWN)
                    elif stay is None:
                        stay = Stay.beginning(self._person(session), self.admitted.name, at_computer=True)
                        session.commit(stay.record())
            except StationError as error:
                if error.cause != STATION_BUSY:  # A long import is no reason for someone to lose their work.
                    self.end(VisitEnd.STATION_FAILED)
            over.wait(STANDING_SECONDS)
        if stay:
            with suppress(StationError), self._store.session() as session:
                session.commit(stay.ended())

    def _withdrawn(self, session: Session) -> bool:
        """Whether they have lost anything since their admission. The operator may let in someone who is barred."""
        if (before := self._member) is None:
            return False
        if (record := self._person(session)) is None:
            return True
        now = people.view(session, record)
        revoked = any(each.active and not now.enrolment(each.modality) for each in before.enrolments)
        return revoked or (now.suspended and not before.suspended) or (now.expired and not self._began_expired)

    def _person(self, session: Session) -> PersonRecord | None:
        """None for a guest, and for someone who was removed or whose record is damaged."""
        with suppress(DamagedRecord):
            if self._member and (person := PersonRecord.read(session, bytes.fromhex(self._member.id))):
                return None if person.removed else person
        return None

    def _log(self, action: Action, outcome: str, detail: Cause | str, staff_id: str, seconds: float = 0) -> None:
        """A guest is logged by name, and someone who was removed meanwhile as nobody."""
        with self._store.session() as session:
            person, guest = self._person(session), "" if self._member else self.admitted.name
            save(session, event(action, person, "", outcome, detail, name=guest, seconds=seconds, by=staff_id))

    def _not_started(self, error: StationError) -> StationError:
        """An attempt is one event, so the one that admitted them takes the overall outcome."""
        with self._store.session() as session:
            theirs = Selection(action=Action.KIOSK, person_id=self.admitted.person_id or "")
            recent = events(session, theirs, limit=_RECENT)
            if admission := next((e for e in recent if e.outcome == Outcome.ACCEPTED), None):
                person = self._person(session)
                name = "" if person else admission.name
                failed = event(Action.KIOSK, person, admission.modality, "error", error.cause, name=name)
                save(session, replace(failed, number=admission.number))
        return error
