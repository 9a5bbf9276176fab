"""A visit: the time for which the kiosk's command runs for someone who was admitted."""

import os
import shlex
import threading
from collections.abc import Callable
from dataclasses import replace
from enum import Enum
from time import monotonic

from reguise.errors import Cause, StationError
from reguise.settings import Settings
from reguise.station.attempts.policy import Attempt, Outcome
from reguise.station.history.activity import Action, Selection, event, events, save
from reguise.station.kiosk.command import CANNOT_START, POLL_SECONDS, KioskCommand
from reguise.station.records import PersonRecord
from reguise.storage.records import LogLine
from reguise.storage.session import Session
from reguise.storage.store import Store

START_SECONDS = 3.0
"""A command that ends in an error this soon is taken not to have started."""
WARNING_SECONDS = 120.0
WRAPPER = "REGUISE_VISIT_WRAPPER"
"""The locked-down kiosk names a program here that confines the visitors' program, whichever the operator chooses."""


class VisitEnd(Enum):
    PROGRAM_CLOSED = Cause("program-closed", "The program ended.")
    SIGNED_OUT = Cause("signed-out", "Signed out.")
    TIME_UP = Cause("time-up", "The time was up.")
    OPERATOR = Cause("ended-by-operator", "Ended by the operator.")
    KIOSK_STOPPED = Cause("kiosk-stopped", "The kiosk was stopped.")


class Visit:
    """One thread calls `run`. Any other may read the time, extend it or end it. Its time runs on while it is locked."""

    def __init__(self, store: Store, admitted: Attempt, settings: Settings) -> None:
        self.admitted = admitted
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

    def end(self, why: VisitEnd) -> None:
        """Have `run` close the program."""
        self._end = self._end or why

    def run(self, stop: threading.Event, on_start: Callable[[], None], on_end: Callable[[VisitEnd], None]) -> None:
        """Run the command until the visit ends, and log that. `on_end` is called before the program is closed.

        If the command fails to start, the admission is logged as an error instead, and `StationError` is raised.
        """
        variables = {"REGUISE_NAME": self.admitted.name, "REGUISE_NUMBER": self.admitted.number or ""}
        try:
            command = KioskCommand([*shlex.split(os.environ.get(WRAPPER, "")), *self._command], variables)
        except StationError as error:
            raise self._not_started(error) from error
        try:
            on_start()
            why, seconds = self._wait(command, stop), monotonic() - self._began
            if why is VisitEnd.PROGRAM_CLOSED and command.exit_code and seconds < START_SECONDS:
                cause = CANNOT_START(program=self._command[0], why=f"it ended with code {command.exit_code}")
                raise self._not_started(StationError(cause))
            on_end(why)
            with self._store.session() as session:
                save(session, self._event(session, Action.VISIT, "", "done", why.value, seconds))
        finally:
            command.close()

    def log_resume(self, told: str) -> None:
        with self._store.session() as session:
            save(session, self._event(session, Action.RESUME, "", Outcome.ACCEPTED, told))

    def _wait(self, command: KioskCommand, stop: threading.Event) -> VisitEnd:
        while self._end is None:
            if command.exit_code is not None:
                self.end(VisitEnd.PROGRAM_CLOSED)
            elif not self.seconds_left:
                self.end(VisitEnd.TIME_UP)
            elif stop.wait(POLL_SECONDS):
                self.end(VisitEnd.KIOSK_STOPPED)
        return self._end

    def _not_started(self, error: StationError) -> StationError:
        """An attempt is one event, so the one that admitted them takes the overall outcome."""
        with self._store.session() as session:
            theirs = Selection(action=Action.KIOSK, person_id=self.admitted.person_id or "")
            for admission in events(session, theirs, limit=1):
                failed = self._event(session, Action.KIOSK, admission.modality, "error", error.cause)
                save(session, replace(failed, number=admission.number))
        return error

    def _event(
        self, session: Session, action: Action, modality: str, outcome: str, detail: Cause | str, seconds: float = 0
    ) -> LogLine:
        """A guest is logged by name, and someone who was removed meanwhile as nobody."""
        person_id = self.admitted.person_id
        person = PersonRecord.read(session, bytes.fromhex(person_id)) if person_id else None
        member, guest = person if person and not person.removed else None, "" if person_id else self.admitted.name
        return event(action, member, modality, outcome, detail, name=guest, seconds=seconds)
