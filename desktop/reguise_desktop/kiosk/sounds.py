"""Tones and speech, through the system's own programs. The kiosk stays silent where it has none.

They are not played through PortAudio, which is restarted under them whenever the microphones are listed.
"""

import math
import shutil
import struct
import sys
import time
import wave
from enum import Enum
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QProcess, QTemporaryDir

from reguise_desktop.language import language_code

PLAYERS = (("paplay",), ("pw-play",), ("aplay", "-q"), ("afplay",))
_WINDOWS_SPEECH = (
    "Add-Type -AssemblyName System.Speech; [Console]::InputEncoding = [Text.Encoding]::UTF8; "
    "$s = New-Object Speech.Synthesis.SpeechSynthesizer; $s.SelectVoiceByHints(0, 0, 0, '{language}'); "
    "$s.Speak([Console]::In.ReadToEnd())"
)
VOICES = (
    ("spd-say", "--wait", "--pipe-mode", "--language", "{language}"),
    ("espeak-ng", "-v", "{language}", "--stdin"),
    ("say",),
    ("powershell", "-NoProfile", "-NonInteractive", "-Command", _WINDOWS_SPEECH),
)
"""Each reads its words from standard input, so that a name is never taken for an option."""
_RATE, _NOTE_SECONDS, _LOUDNESS = 22_050, 0.09, 0.22
_ECHO_SECONDS, _LONGEST_SPEECH_SECONDS = 0.15, 20.0


class Cue(Enum):
    """Its notes in hertz, and how far to the right it sounds."""

    ASK = (660,), 0
    LEFT = (523, 523), -1
    RIGHT = (784, 784), 1
    UP = (523, 880), 0
    DOWN = (880, 523), 0
    GOOD = (523, 659, 784, 1047), 0
    WARNING = (440, 440), 0
    BAD = (330, 247, 196), 0


class Sounds(QObject):
    def __init__(self, owner: QObject) -> None:
        super().__init__(owner)
        self.tones = self.speech = False
        self._player, self._voice = _first_installed(PLAYERS), _first_installed(VOICES)
        self._playing, self._speaking = QProcess(self), QProcess(self)
        for process in (self._playing, self._speaking):
            process.setStandardOutputFile(QProcess.nullDevice())
            process.setStandardErrorFile(QProcess.nullDevice())
            self.destroyed.connect(partial(_stop_for_good, process))
        self._speaking.finished.connect(self._spoken)
        self._speaking.errorOccurred.connect(self._spoken)
        self._folder: QTemporaryDir | None = None
        self._speech_ends = 0.0

    @property
    def has_voice(self) -> bool:
        return bool(self._voice)

    def is_speaking(self) -> bool:
        """For any thread. The microphone must not take the kiosk's own voice for the visitor's."""
        return time.monotonic() < self._speech_ends

    def play(self, cue: Cue) -> None:
        if not self.tones or not (self._player or sys.platform == "win32"):
            return
        if sys.platform == "win32":
            import winsound

            winsound.PlaySound(str(self._file_of(cue)), winsound.SND_FILENAME | winsound.SND_ASYNC)
        else:
            _restart(self._playing, [*self._player, str(self._file_of(cue))])

    def say(self, words: str) -> None:
        """In the place of whatever is being said."""
        if self.speech and self._voice and words:
            _restart(self._speaking, [word.replace("{language}", language_code()) for word in self._voice])
            self._speech_ends = time.monotonic() + _LONGEST_SPEECH_SECONDS
            self._speaking.write(f"{' '.join(words.split())}\n".encode())
            self._speaking.closeWriteChannel()

    def stop_speaking(self) -> None:
        _stop(self._speaking)

    def _spoken(self) -> None:
        self._speech_ends = time.monotonic() + _ECHO_SECONDS

    def _file_of(self, cue: Cue) -> Path:
        self._folder = self._folder or QTemporaryDir()
        if not (path := Path(self._folder.path(), f"{cue.name}.wav")).exists():
            path.parent.mkdir(mode=0o700, exist_ok=True)  # A kiosk runs for longer than temporary files are kept.
            _write(path, *cue.value)
        return path


def _first_installed(commands: tuple[tuple[str, ...], ...]) -> tuple[str, ...]:
    return next((words for words in commands if shutil.which(words[0])), ())


def _stop(process: QProcess) -> None:
    if process.state() is not QProcess.ProcessState.NotRunning:
        process.kill()
        process.waitForFinished(200)


def _stop_for_good(process: QProcess, *_: object) -> None:
    process.blockSignals(True)
    _stop(process)


def _restart(process: QProcess, words: list[str]) -> None:
    _stop(process)
    process.start(words[0], words[1:])


def _write(path: Path, notes: tuple[int, ...], side: int) -> None:
    count = round(_RATE * _NOTE_SECONDS)
    swell = [32767 * _LOUDNESS * math.sqrt(math.sin(math.pi * n / count)) for n in range(count)]
    levels = (level * math.sin(2 * math.pi * hertz * n / _RATE) for hertz in notes for n, level in enumerate(swell))
    left, right = min(1, 1 - 0.8 * side), min(1, 1 + 0.8 * side)
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, _RATE, 0, "NONE", ""))
        file.writeframes(b"".join(struct.pack("<2h", round(left * level), round(right * level)) for level in levels))
