"""The microphone, through PortAudio, or a sound file played as one."""

import itertools
import os
import queue
import re
import sys
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from reguise.arrays import Sound
from reguise.capture.channels import speech_channel
from reguise.capture.recordings import Recording, read_recording
from reguise.errors import Cancelled, Cause, DeviceError

BLOCK_SECONDS = 0.1
STALL_SECONDS = 3.0

NO_MICROPHONE = Cause("no-microphone", "No microphone was found. Plug it in, choose another, or use a recording.")
MICROPHONE_UNPLUGGED = Cause(
    "microphone-unplugged", "The microphone {name!r} is not connected. Plug it in, choose another, or use a recording."
)
MICROPHONE_BUSY = Cause("microphone-busy", "The microphone is busy with another recording. Try again.")
MICROPHONE_IN_USE = Cause("microphone-in-use", "Another program is using the microphone. Close it, then try again.")
MICROPHONE_STOPPED = Cause(
    "microphone-stopped", "The microphone stopped sending sound. Plug it in again, then try again."
)
MICROPHONE_INVALID = Cause("microphone-invalid", "The microphone sends invalid samples. Check it, and its permission.")
MICROPHONE_FAILED = Cause(
    "microphone-failed", "The microphone cannot be used: {why}. Close other programs that use it."
)
NO_PORTAUDIO = Cause("no-portaudio", "Recording needs PortAudio. Install it: on Debian its package is libportaudio2.")
NO_SOUND_SYSTEM = Cause("no-sound-system", "The sound system cannot be started: {why}.")

_CHANNEL_BLOCKS = 50
"""The blocks from which the channel that holds the speech is chosen."""
_ALSA = Path("/proc/asound")
_DEVICE_UNAVAILABLE = -9985
"""PortAudio's error for a device that another program holds."""
_WINDOWS = sys.platform == "win32"
_portaudio = threading.Lock()
"""PortAudio is not thread-safe, and a rescan would close another thread's stream."""
_recording = threading.Event()
_known_names: list[str] = []


def microphone_names() -> list[str]:
    """The microphones that are plugged in, or while one is recording those that were."""
    if _recording.is_set():
        return list(_known_names)
    with _rescanned():
        return list(_known_names)


def chosen_microphone(setting: str) -> str:
    return os.environ.get("REGUISE_MICROPHONE") or setting


def listen(name: str, cancel: threading.Event) -> Generator[Recording, None, None]:
    """Blocks of sound at the microphone's own rate. Closing the iterator releases the microphone."""
    name = chosen_microphone(name)
    return _play(Path(name), cancel) if Path(name).is_file() else _record(name, cancel)


def _play(path: Path, cancel: threading.Event) -> Generator[Recording, None, None]:
    """A sound file at its own speed, and then silence."""
    recording = read_recording(path)
    length, start = round(recording.rate * BLOCK_SECONDS), time.monotonic()
    for played in itertools.count(1):
        if cancel.wait(start + played * length / recording.rate - time.monotonic()):
            raise Cancelled
        block = recording.samples[(played - 1) * length : played * length]
        yield Recording(np.pad(block, (0, length - len(block))), recording.rate)


def _record(name: str, cancel: threading.Event) -> Generator[Recording, None, None]:
    with _rescanned() as sounddevice:
        device = _find(sounddevice, name)
        rate, blocks = int(device["default_samplerate"]), queue.SimpleQueue[Sound]()
        stream = sounddevice.InputStream(
            device=device["index"],
            samplerate=rate,
            channels=min(2, device["max_input_channels"]),
            dtype="float32",
            blocksize=round(rate * BLOCK_SECONDS),
            callback=lambda block, *_: blocks.put(block.copy()),
        )
        try:
            _recording.set()
            stream.start()
            recent, channel = deque[Sound](maxlen=_CHANNEL_BLOCKS), 0
            for number in itertools.count():
                block = _next_block(blocks, cancel)
                if not np.isfinite(block).all():
                    raise DeviceError(MICROPHONE_INVALID)
                recent.append(block)
                if number % 2 == 0 and not np.array_equal(block[:, 0], block[:, -1]):
                    channel = speech_channel(np.concatenate(recent), rate)
                yield Recording(block[:, channel], rate)
        finally:
            _recording.clear()
            stream.close(ignore_errors=True)


def _next_block(blocks: queue.SimpleQueue[Sound], cancel: threading.Event) -> Sound:
    """PortAudio reports nothing when a device goes away: the blocks just stop."""
    deadline = time.monotonic() + STALL_SECONDS
    while not cancel.is_set():
        try:
            return blocks.get(timeout=0.05)
        except queue.Empty:
            if time.monotonic() > deadline:
                raise DeviceError(MICROPHONE_STOPPED) from None
    raise Cancelled


def _find(sounddevice: Any, name: str) -> Any:
    for device in _inputs(sounddevice):
        if _lasting_name(device) == name if name else device["index"] == sounddevice.default.device[0]:
            return device
    if any(not name or name.startswith(f"{card}: ") for card in _cards_in_use()):
        raise DeviceError(MICROPHONE_IN_USE)
    raise DeviceError(MICROPHONE_UNPLUGGED(name=name) if name else NO_MICROPHONE)


def _cards_in_use() -> list[str]:
    """The ALSA cards from which some program is recording. PortAudio cannot open their inputs, and lists none."""
    try:
        cards = re.findall(
            r"^ *(\d+) \[.*\]: .*? - (.*)$", (_ALSA / "cards").read_text("utf-8", "replace"), re.MULTILINE
        )
        return [
            name
            for number, name in cards
            if any(status.read_bytes().strip() != b"closed" for status in _ALSA.glob(f"card{number}/pcm*c/sub*/status"))
        ]
    except OSError:
        return []


def _inputs(sounddevice: Any) -> list[Any]:
    inputs = [device for device in sounddevice.query_devices() if device["max_input_channels"] > 0]
    if _WINDOWS:  # It lists each microphone once for each of four interfaces, and only the default takes any format.
        return [device for device in inputs if device["hostapi"] == sounddevice.default.hostapi]
    return inputs


def _lasting_name(device: Any) -> str:
    """ALSA ends a name with the card's number, which a reboot can change."""
    return str(device["name"]).partition(" (hw:")[0]


@contextmanager
def _rescanned() -> Iterator[Any]:
    """Sole use of sounddevice, with the devices that are there now."""
    if not _portaudio.acquire(timeout=STALL_SECONDS):
        raise DeviceError(MICROPHONE_BUSY)
    try:
        try:
            import sounddevice
        except OSError as error:
            raise DeviceError(NO_PORTAUDIO) from error
        except Exception as error:  # The import starts PortAudio, whose error class it has yet to export.
            raise DeviceError(NO_SOUND_SYSTEM(why=str(error))) from error
        try:
            # PortAudio lists devices only when it starts, and sounddevice has no public way to restart it.
            if sounddevice._initialized:
                sounddevice._terminate()
            sounddevice._initialize()
            _known_names[:] = dict.fromkeys(map(_lasting_name, _inputs(sounddevice)))
            yield sounddevice
        except sounddevice.PortAudioError as error:
            in_use = _DEVICE_UNAVAILABLE in error.args
            raise DeviceError(MICROPHONE_IN_USE if in_use else MICROPHONE_FAILED(why=str(error))) from error
        finally:
            if _WINDOWS and sounddevice._initialized:  # Its COM objects belong to this thread, which may soon end.
                sounddevice._terminate()
    finally:
        _portaudio.release()
