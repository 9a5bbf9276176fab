"""Counting straight failures, and the waits that they bring."""

import math
import time
from dataclasses import asdict, dataclass, replace

from reguise.errors import DamagedRecord, Locked
from reguise.storage.records import Deletion, Record
from reguise.storage.session import Session

FREE_FAILURES = 5
FIRST_WAIT = 30
LONGEST_WAIT = 900
MOST_FAILURES = 50


@dataclass(frozen=True)
class Tally:
    failures: int = 0
    tried_at: float | None = None
    """When the last comparison was made, in seconds since 1970. With no failures, it was accepted."""

    def wait(self, now: float) -> int:
        """Seconds until the next attempt. A clock that was set back never shortens or lengthens a wait."""
        if self.failures < FREE_FAILURES or self.tried_at is None:
            return 0
        whole = min(FIRST_WAIT << min(self.failures - FREE_FAILURES, 16), LONGEST_WAIT)
        return max(0, math.ceil(whole - max(0.0, now - self.tried_at)))


@dataclass(frozen=True)
class Counter:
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
            raise Locked("The count of failures is damaged. An operator must unlock this.", None) from error
        if tally.failures >= self.most:
            raise Locked("Too many failed attempts. An operator must unlock this.", None)
        now = time.time()
        if wait := tally.wait(now):
            if tally.tried_at and tally.tried_at > now:
                session.commit(self.record(replace(tally, tried_at=now)))
            raise Locked(f"Too many failed attempts. Try again in {wait} seconds.", wait)
        return tally

    def failed(self, before: Tally) -> Record:
        """Commit this before comparing, so that killing the process does not clear the count."""
        return self.record(Tally(before.failures + 1, time.time()))

    def passed(self) -> Record:
        return self.record(Tally(0, time.time()))

    def record(self, tally: Tally) -> Record:
        return Record(self.kind, self.subject, asdict(tally))

    def cleared(self) -> Deletion:
        return Deletion(self.kind, self.subject)


def tally_kind(modality: str) -> str:
    return f"tally-{modality}"


def counter_of(subject: bytes, modality: str) -> Counter:
    return Counter(tally_kind(modality), subject)
