"""A crash or an error at any chosen step of a change, and a process of its own to have it in."""

import errno
import gc
import os
import sqlite3
import traceback
from unittest import mock

from keyring.backends import SecretService

from reguise.errors import ReguiseError

FINISHED, FINISHED_UNTOUCHED, REFUSED, TRACEBACK = range(4)
WRITES = ("INSERT", "UPDATE", "DELETE")


def start_apart(work):
    """Run `work` in a copy of this process. Its exit code is what `work` returns, or tells how it failed."""
    if pid := os.fork():
        return pid
    gc.freeze()  # Freeing one of FFmpeg's resamplers would wait for threads that only the parent has.
    code = TRACEBACK
    try:
        code = work() or FINISHED
    except ReguiseError:
        code = REFUSED
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(code)


def ending(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def with_fault(work, at_step, fault, *, every_write=True):
    """Call `fault(error)` at one step: before a write to SQLite, or on either side of a commit or a keyring call.

    Without `every_write`, only a transaction's first write is a step. A kill at a later one leaves the same on disk.
    """
    steps = 0

    def step(error):
        nonlocal steps
        steps += 1
        if steps == at_step:
            fault(error)

    class Connection(sqlite3.Connection):
        def execute(self, statement, *values):
            if statement.startswith(WRITES) and (every_write or not self.in_transaction):
                step(sqlite3.OperationalError("disk I/O error"))
            return super().execute(statement, *values)

        def executemany(self, statement, rows):
            if rows and (every_write or not self.in_transaction):
                step(sqlite3.OperationalError("disk I/O error"))
            return super().executemany(statement, rows)

        def __exit__(self, kind, *error):
            if kind is None:
                try:
                    step(sqlite3.OperationalError("database or disk is full"))
                except sqlite3.Error:
                    self.rollback()
                    raise
            super().__exit__(kind, *error)
            if kind is None:
                step(sqlite3.OperationalError("disk I/O error"))

    def faulty(call):
        def around(*arguments):
            step(OSError("the keyring went away"))
            result = call(*arguments)
            if call.__name__ != "get_password":
                step(OSError("the keyring's answer was lost"))
            return result

        return around

    connect, calls = sqlite3.connect, ("get_password", "set_password", "delete_password")
    with (
        mock.patch("sqlite3.connect", lambda *arguments, **options: connect(*arguments, **options, factory=Connection)),
        mock.patch.multiple(SecretService.Keyring, **{c: faulty(getattr(SecretService.Keyring, c)) for c in calls}),
    ):
        work()
    return FINISHED if steps >= at_step else FINISHED_UNTOUCHED


def refuse_the_lock(monkeypatch):
    """As a read-only disk does. Permissions would not stop a test that runs as root."""

    def refuse(*_, **__):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    monkeypatch.setattr("filelock.FileLock.acquire", refuse)
