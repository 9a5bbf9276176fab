"""Counting straight failures, and the waits that they bring."""

import math
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from reguise.errors import Cause, DamagedRecord, Locked
from reguise.station.records import LOCAL_PREFIX
from reguise.storage.records import STATION, Deletion, Record
from reguise.storage.session import Session

FREE_FAILURES = 5
FIRST_WAIT = 30
LONGEST_WAIT = 900
MOST_FAILURES = 50
FREE_UNANSWERED, UNANSWERED_SECONDS = 5, 900
"""So many prompts may go unanswered in this time before each counts as a failure. That bounds redrawing."""
MOST_EXCUSED = 10
"""So many hindered attempts may fail uncounted between two accepted ones. Unbounded, a hat would buy free guesses."""
VOUCHES_SECONDS = 300
"""How long an accepted attempt vouches for a look that would not be accepted alone."""

MUST_WAIT = Cause("locked", "Too many failed attempts. Try again in {seconds} seconds.")
NEEDS_UNLOCKING = Cause("locked-out", "Too many failed attempts. An operator must unlock this.")
DAMAGED_COUNT = Cause("damaged-count", "The count of failures is damaged. An operator must unlock this.")


@dataclass(frozen=True)
class Tally:
    failures: int = 0
    tried_at: float | None = None
    """When the last comparison was made, in seconds since 1970. With no failures, it was accepted."""
    unanswered_at: Sequence[float] = ()
    """When the last few prompts that nobody answered were shown."""
    excused: int = 0

    @property
    def may_be_excused(self) -> bool:
        return self.excused < MOST_EXCUSED

    def wait(self, now: float) -> int:
        """Seconds until the next attempt. A clock that was set back never shortens or lengthens a wait."""
        if self.failures < FREE_FAILURES or self.tried_at is None:
            return 0
        whole = min(FIRST_WAIT << min(self.failures - FREE_FAILURES, 16), LONGEST_WAIT)
        return max(0, math.ceil(whole - max(0.0, now - self.tried_at)))

    def unanswered_lately(self, now: float) -> list[float]:
        return [at for at in self.unanswered_at if abs(now - at) < UNANSWERED_SECONDS]

    def vouches(self, now: float) -> bool:
        return not self.failures and self.tried_at is not None and 0 <= now - self.tried_at < VOUCHES_SECONDS


@dataclass(frozen=True)
class Lockout:
    """Where one tally is kept."""

    kind: str
    subject: bytes
    most: float = MOST_FAILURES
    """This many failures need an operator."""

    def read(self, session: Session) -> Tally:
        record = session.get(self.kind, self.subject)
        return Tally(**record.head) if record else Tally()

    def require_open(self, session: Session) -> Tally:
        """Raise `Locked` unless an attempt may be made now."""
        try:
            tally = self.read(session)
        except DamagedRecord as error:
            raise Locked(DAMAGED_COUNT, None) from error
        if tally.failures >= self.most:
            raise Locked(NEEDS_UNLOCKING, None)
        now = time.time()
        if wait := tally.wait(now):
            if tally.tried_at and tally.tried_at > now:
                session.commit(self.record(replace(tally, tried_at=now)))
            raise Locked(MUST_WAIT(seconds=wait), wait)
        return tally

    def count_failure(self, session: Session) -> Tally:
        """Do this before comparing, so that killing the process does not clear the count.

        Returns the tally as it was, or raises `Locked`.
        """
        before = self.require_open(session)
        session.commit(self.record(replace(before, failures=before.failures + 1, tried_at=time.time())))
        return before

    def count_unanswered(self, session: Session) -> None:
        """For a prompt that was shown to someone who sat still, or whose device failed. Raises `Locked`."""
        tally, now = self.require_open(session), time.time()
        recent = tally.unanswered_lately(now)
        if len(recent) < FREE_UNANSWERED:
            session.commit(self.record(replace(tally, unanswered_at=[*recent, now])))
        else:
            self.count_failure(session)

    def excused(self, before: Tally) -> Record:
        return self.record(replace(before, excused=before.excused + 1))

    def passed(self) -> Record:
        return self.record(Tally(0, time.time()))

    def record(self, tally: Tally) -> Record:
        return Record(self.kind, self.subject, asdict(tally))

    def cleared(self) -> Deletion:
        return Deletion(self.kind, self.subject)


def tally_kind(factor: str) -> str:
    return f"tally-{factor}"


def lockout_of(subject: bytes, factor: str) -> Lockout:
    return Lockout(tally_kind(factor), subject)


OPERATOR_LOCKOUT = Lockout(f"{LOCAL_PREFIX}tally-operator", STATION, most=math.inf)
"""No number of guesses by a visitor shuts the operator out for good."""
IDENTIFY_LOCKOUT = Lockout(f"{LOCAL_PREFIX}tally-identify", STATION, most=math.inf)
"""Someone who gives no name can be counted only against the station as a whole."""
