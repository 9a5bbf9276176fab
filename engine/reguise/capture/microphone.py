"""The microphone, through PortAudio."""

import queue
import sys
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from reguise.arrays import Sound
from reguise.capture.recordings import Recording
from reguise.errors import Cancelled, DeviceError

BLOCK_SECONDS = 0.1
STALL_SECONDS = 3.0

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


def listen(name: str, cancel: threading.Event) -> Generator[Recording, None, None]:
    """Blocks of sound at the microphone's own rate. Closing the iterator releases the microphone."""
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
            energy = np.zeros(stream.channels)
            while True:
                block = _next_block(blocks, cancel)
                if not np.isfinite(block).all():
                    raise DeviceError("The microphone sends invalid samples. Check it, and its permission.")
                # The loudest channel so far: choosing anew for each block would put clicks between them.
                energy += np.sum(np.square(block), axis=0)
                yield Recording(block[:, np.argmax(energy)], rate)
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
                raise DeviceError("The microphone stopped sending sound. Plug it in again, then try again.") from None
    raise Cancelled


def _find(sounddevice: Any, name: str) -> Any:
    for device in _inputs(sounddevice):
        if _lasting_name(device) == name if name else device["index"] == sounddevice.default.device[0]:
            return device
    missing = f"The microphone {name!r} is not connected" if name else "No microphone was found"
    raise DeviceError(f"{missing}. Plug it in, choose another, or use a recording.")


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
        raise DeviceError("The microphone is busy with another recording. Try again.")
    try:
        try:
            import sounddevice
        except OSError as error:
            raise DeviceError("Recording needs PortAudio. Run `sudo apt-get install libportaudio2`.") from error
        except Exception as error:  # The import starts PortAudio, whose error class it has yet to export.
            raise DeviceError(f"The sound system cannot be started: {error}.") from error
        try:
            # PortAudio lists devices only when it starts, and sounddevice has no public way to restart it.
            if sounddevice._initialized:
                sounddevice._terminate()
            sounddevice._initialize()
            _known_names[:] = dict.fromkeys(map(_lasting_name, _inputs(sounddevice)))
            yield sounddevice
        except sounddevice.PortAudioError as error:
            raise DeviceError(f"The microphone cannot be used: {error}. Close other programs that use it.") from error
        finally:
            if _WINDOWS and sounddevice._initialized:  # Its COM objects belong to this thread, which may soon end.
                sounddevice._terminate()
    finally:
        _portaudio.release()
