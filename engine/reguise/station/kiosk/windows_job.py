"""A Windows job object: a program and everything that it starts, even after the program itself has ended."""

import ctypes
import subprocess
import sys
from collections.abc import Mapping, Sequence
from ctypes import wintypes

assert sys.platform == "win32"

_CREATE_SUSPENDED = 0x4
_PROCESS_ALL_ACCESS = 0x1FFFFF
_PROCESS_LIST, _EXTENDED_LIMITS = 3, 9
_KILL_ON_JOB_CLOSE = 0x2000
_WM_CLOSE = 0x10

_kernel, _user, _nt = (ctypes.WinDLL(name, use_last_error=True) for name in ("kernel32", "user32", "ntdll"))


class _Handle(wintypes.HANDLE):
    """Closed when it is no longer referred to."""

    def __del__(self) -> None:
        if self:
            _kernel.CloseHandle(self)


_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = _Handle


class _ProcessList(ctypes.Structure):
    _fields_ = (("assigned", wintypes.DWORD), ("listed", wintypes.DWORD), ("ids", ctypes.c_size_t * 4096))


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are set."""

    _fields_ = (("times", ctypes.c_int64 * 2), ("flags", wintypes.DWORD), ("others", ctypes.c_int64 * 15))


class Job:
    """Windows ends what is left in it when it is dropped or the kiosk ends, even by a crash, unless it is released."""

    def __init__(self, words: Sequence[str], environment: Mapping[str, str], stdin: int | None) -> None:
        """The program starts suspended, so that it has no child before it is in the job. Raises `OSError`."""
        self._job = _kernel.CreateJobObjectW(None, None)
        if not self._limit(_KILL_ON_JOB_CLOSE):
            raise ctypes.WinError(ctypes.get_last_error())
        self.leader = subprocess.Popen(words, env=environment, stdin=stdin, creationflags=_CREATE_SUSPENDED)
        process = _kernel.OpenProcess(_PROCESS_ALL_ACCESS, False, self.leader.pid)
        if not _kernel.AssignProcessToJobObject(self._job, process) or _nt.NtResumeProcess(process):
            error = ctypes.WinError(ctypes.get_last_error())
            self.leader.kill()
            raise error

    def ask_to_close(self) -> None:
        """As a click on each window's close button would."""
        running, owner = self._running() or (), wintypes.DWORD()

        def close_if_ours(number: int, _extra: int) -> bool:
            _user.GetWindowThreadProcessId(window := wintypes.HWND(number), ctypes.byref(owner))
            if owner.value in running and _user.IsWindowVisible(window):
                _user.PostMessageW(window, _WM_CLOSE, None, None)
            return True

        _user.EnumWindows(ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.HWND, wintypes.LPARAM)(close_if_ours), None)

    def kill(self) -> None:
        _kernel.TerminateJobObject(self._job, 1)

    def release(self) -> None:
        self._limit(0)

    def any_left(self) -> bool:
        return self._running() != []

    def survived_kill(self) -> bool:
        return self.any_left()

    def _limit(self, flags: int) -> int:
        limits = _Limits(flags=flags)
        return int(
            _kernel.SetInformationJobObject(self._job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits))
        )

    def _running(self) -> list[int] | None:
        """The ids of its processes, or None if Windows will not say."""
        found = _ProcessList()
        answered = _kernel.QueryInformationJobObject(
            self._job, _PROCESS_LIST, ctypes.byref(found), ctypes.sizeof(found), None
        )
        return list(found.ids[: found.listed]) if answered else None
