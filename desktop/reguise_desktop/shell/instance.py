"""One window for a station: a second start raises the first."""

import hashlib
import os
import time
from pathlib import Path

from PySide6.QtCore import QDir, QLockFile, QObject, Signal
from PySide6.QtNetwork import QLocalServer, QLocalSocket

_PATIENCE_SECONDS = 3


class Instance(QObject):
    wanted = Signal()

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._name = f"reguise-{hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]}"
        self._lock = QLockFile(QDir.temp().filePath(f"{self._name}.lock"))
        self._lock.setStaleLockTime(0)  # Only the death of its process makes it stale.
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._answer)

    def raise_other(self) -> bool:
        """Whether there is another window. If not, this one answers later starts."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not self._lock.tryLock(20):
            call = QLocalSocket()
            call.connectToServer(self._name)
            if call.waitForConnected(200):
                return True
            if time.monotonic() > deadline:  # Two windows on one station do no harm.
                return False
        QLocalServer.removeServer(self._name)
        self._server.listen(self._name)
        return False

    def release(self) -> None:
        self._server.close()
        self._lock.unlock()

    def _answer(self) -> None:
        self._server.nextPendingConnection().deleteLater()
        self.wanted.emit()
