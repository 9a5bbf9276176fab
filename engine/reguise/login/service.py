"""The service that holds the station, the engines and the camera, and answers `client` with a yes or a no."""

import errno
import logging
import math
import os
import pwd
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from reguise.arrays import Frame
from reguise.capture.camera import CAMERA_SILENT, Camera, chosen_camera
from reguise.capture.pictures import read_frames
from reguise.engines.base import CaptureOptions, Guidance, Purpose
from reguise.engines.catalogue import default_engine, load_engine
from reguise.engines.listing import Modality
from reguise.engines.live import Live
from reguise.errors import Cancelled, Cause, DeviceError, NotAcquired, StationError
from reguise.face.live.challenge import Stumble
from reguise.face.live.collector import NO_LIGHT
from reguise.face.live.liveness import STUMBLES
from reguise.files import writing
from reguise.login.client import LONGEST_LINE, peer_uid
from reguise.login.ownership import require_safe
from reguise.station.attempts import logins, running
from reguise.station.attempts.policy import Attempt, Outcome
from reguise.station.facade import Station
from reguise.station.history.activity import Action
from reguise.station.upkeep.demo import sample_people

CALLER_SECONDS = 1.0
"""For a caller to send its question, or take a line."""
HANDOVER_SECONDS = 0.5
WAKING_SECONDS, BLACK_SECONDS, NOBODY_SECONDS = 3.0, 1.2, 4.0
"""How long the password is kept waiting for a first frame, for one that is not black, and for a face."""
LIDS = Path("/proc/acpi/button/lid")
GNOME_CALLERS, GNOME_MESSAGE_SECONDS = "gdm-", 2.0
"""GNOME's greeter and lock screen queue PAM's messages, and show each for this long at least."""

OPENING = "Look at the camera."
REFUSALS = {Outcome.REJECTED: "Face not recognised.", Outcome.LOCKED: "Face login is locked, after too many failures."}
NOBODY_THERE = Cause("login-nobody-there", "Nobody was at the camera.")
NOT_TRYING = (NOBODY_THERE.code, STUMBLES[Stumble.UNANSWERED].code)
"""Someone who is away, or who sits still, wants the password and no explanation."""
SOCKET_TAKEN = Cause("login-socket-taken", "{path} is in use, perhaps by a login service that is already running.")

_log = logging.getLogger(__name__)


class Service:
    def __init__(self, station: Station) -> None:
        """Loads the engines and runs them once, so that the first login is as quick as any."""
        self._station = station
        self._camera = threading.Lock()
        self._require_safe(station.settings().camera)
        faces = [person.face for person in station.people() if person.account and not logins.obstacle(person)]
        frame = read_frames(sample_people(Modality.FACE)[0].probes[0])[0]
        engines = {load_engine(face.engine, face.version) for face in faces if face}
        for engine in engines or {load_engine(default_engine(Modality.FACE))}:
            collector = engine.collector(CaptureOptions(Purpose.VERIFY))
            for step in range(8):
                collector.feed(frame, step / 2)

    def serve(self, listener: socket.socket) -> None:
        """Until the listener is shut down. Between logins it waits in `accept`, with no other thread."""
        while True:
            try:
                threading.Thread(target=self._answer, args=(listener.accept()[0],), daemon=True).start()
            except OSError as error:
                if error.errno != errno.EMFILE:
                    return
                time.sleep(CALLER_SECONDS)  # By then the callers who only hold a line open have been dropped.

    def _answer(self, connection: socket.socket) -> None:
        """Only an accepted attempt leads to a yes. Every error ends in a closed socket, which is a no."""
        try:
            with connection, ExitStack() as held:
                caller = _Caller(connection)
                caller.send("yes" if self._admits(caller, held) else "no")
            self._station.back_up_if_due()
        except (Cancelled, OSError):
            _log.info("A login was given up.", exc_info=True)
        except Exception:
            _log.exception("A login failed.")

    def _admits(self, caller: "_Caller", held: ExitStack) -> bool:
        """The camera is left in `held`, so that the answer need not wait for it to close."""
        account, store = caller.account(), self._station.store
        if account is None or lid_closed() or not (person := logins.person_for(store, account)):
            return False
        if not self._camera.acquire(timeout=HANDOVER_SECONDS):
            return False
        held.callback(self._camera.release)
        caller.send("")  # Fails for one who gave up while the service was starting, before the camera is turned on.
        camera = self._station.settings().camera
        self._require_safe(camera)
        waking = _WakingCamera(camera, caller, held)
        live = Live(on_guidance=caller.guide, camera=waking, hint_seconds=caller.hint_seconds, unasked=True)
        attempt = running.verify(store, person, Modality.FACE, live, None, Action.LOGIN)
        if not attempt:
            caller.say(_refusal(attempt))
            return False
        # The account may have been taken from them, or the enrolment replaced by a weaker one, in the meantime.
        now = logins.person_for(store, account)
        return now is not None and now.id == person.id

    @staticmethod
    def _require_safe(camera: str) -> None:
        """A video that plays in the camera's place decides logins too."""
        video = Path(chosen_camera(camera))
        require_safe(os.geteuid(), *([video] if video.is_file() else []))


def _refusal(attempt: Attempt) -> str:
    """A cause's first sentence says what happened. The rest is advice, some of it for the window."""
    if attempt.cause in NOT_TRYING:
        return ""
    return REFUSALS.get(attempt.outcome) or f"{str(attempt.reason).partition('. ')[0].rstrip('.')}."


class _Caller:
    def __init__(self, connection: socket.socket) -> None:
        connection.settimeout(CALLER_SECONDS)
        self._connection, self._said = connection, ""
        self._first_frame_at: float | None = None
        self._face_seen = False
        self.hint_seconds = 0.0
        """The least time for which it shows a message."""
        self._said_at = -math.inf

    def account(self) -> str | None:
        """The one that it asks about, if it may: root may ask about any, and anyone else only about their own."""
        line = os.fsdecode(self._connection.recv(LONGEST_LINE))
        name, _, caller = line[:-1].partition("\t")
        self.hint_seconds = GNOME_MESSAGE_SECONDS if caller.startswith(GNOME_CALLERS) else 0.0
        with suppress(KeyError, ValueError):
            if line.endswith("\n") and peer_uid(self._connection) in (0, pwd.getpwnam(name).pw_uid):
                return name
        return None

    def send(self, line: str) -> None:
        try:
            self._connection.sendall(f"{line}\n".encode())
        except OSError as error:
            raise Cancelled from error

    def say(self, text: str) -> None:
        """Text that was just said is only a sign of life."""
        if text and text != self._said:
            self._said, self._said_at = text, time.monotonic()
            self.send(f"say {text}")
        else:
            self.send("")

    def guide(self, guidance: Guidance) -> None:
        """Signs of life come from the capture itself, so they stop if it hangs. Advice that would queue is dropped."""
        is_prompt = guidance.turn or guidance.nod or guidance.hold
        self.say(guidance.hint if is_prompt or time.monotonic() - self._said_at >= self.hint_seconds else "")
        self._first_frame_at = self._first_frame_at or time.monotonic()
        self._face_seen |= guidance.box is not None
        black, waited = guidance.hint == str(NO_LIGHT), time.monotonic() - self._first_frame_at
        if not self._face_seen and waited > (BLACK_SECONDS if black else NOBODY_SECONDS):
            raise NotAcquired(NO_LIGHT if black else NOBODY_THERE)


class _WakingCamera(Camera):
    """Opens only when frames are wanted, so not for someone who is locked out, and reassures the caller meanwhile."""

    def __init__(self, name: str, caller: _Caller, held: ExitStack) -> None:
        self._awake, self._caller, self._held = threading.Event(), caller, held
        super().__init__(name, lambda _: self._awake.set())

    def frames(self, cancel: threading.Event) -> Iterator[Frame]:
        self._held.enter_context(self)
        deadline = time.monotonic() + WAKING_SECONDS
        while not (self._awake.wait(0.05) or self.failed):
            if time.monotonic() > deadline:
                raise DeviceError(CAMERA_SILENT)
            self._caller.send("")
        self._caller.say("" if self.failed or self._caller.hint_seconds else OPENING)
        yield from super().frames(cancel)


def lid_closed() -> bool:
    return any("closed" in state.read_text() for state in LIDS.glob("*/state"))


def listen(path: Path) -> socket.socket:
    """A socket that every account may call. systemd is told, so that starting the service waits until now."""
    with writing(path):
        path.parent.mkdir(exist_ok=True)
        if path.is_socket():
            with socket.socket(socket.AF_UNIX) as earlier:
                if earlier.connect_ex(str(path)):
                    path.unlink()
        if path.exists():
            raise StationError(SOCKET_TAKEN(path=path))
        listener = socket.create_server(str(path), family=socket.AF_UNIX)
        path.chmod(0o666)
    if systemd := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notice:
            notice.sendto(b"READY=1", systemd)
    return listener
