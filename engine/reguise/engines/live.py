"""From the camera or the microphone to an engine's samples."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from reguise.arrays import Frame
from reguise.engines.base import CaptureOptions, Engine, Guidance, Sample
from reguise.engines.listing import Modality
from reguise.settings import Settings

if TYPE_CHECKING:
    from reguise.capture.camera import Camera


@dataclass(frozen=True)
class Live:
    """A live capture: how to show it, and how to stop it. Setting `cancel` raises `Cancelled` in the capture."""

    on_frame: Callable[[Frame], None] | None = None
    """Gets every frame, on the camera's thread."""
    on_guidance: Callable[[Guidance], None] | None = None
    """Called on the capturing thread."""
    cancel: threading.Event = field(default_factory=threading.Event)
    camera: Camera | None = None
    """A camera that the caller opened ahead of time, with its own `on_frame`, and will close."""
    on_piece: Callable[[Any], None] | None = None
    """Gets each frame or block of sound that the engine is fed, on the capturing thread."""
    clock: Callable[[], float] = time.monotonic
    hint_seconds: float = 0.0
    """For a display that shows each hint for at least this long. The prompts wait for it."""
    unasked: bool = False
    """For a capture that the person did not ask for, as at a login. Not answering ends it early, and is no failure."""
    paused: Callable[[], bool] | None = None
    """While it is true, as when a prompt is being spoken, nothing is captured and the clock stops."""


def collect(engine: Engine, options: CaptureOptions, live: Live, settings: Settings) -> list[Sample]:
    """Capture until the engine has enough or loses patience. The clock starts at the first frame or block."""
    collector = engine.collector(replace(options, hint_seconds=live.hint_seconds, unasked=live.unasked))
    with ExitStack() as devices:
        at, before = 0.0, None
        for piece in _pieces(engine.modality, live, settings, devices):
            now = live.clock()
            passed, before = 0.0 if before is None else now - before, now
            if live.paused and live.paused():
                continue
            at += passed
            guidance = collector.feed(piece, at)
            if live.on_piece:
                live.on_piece(piece)
            if live.on_guidance:
                live.on_guidance(guidance)
            if guidance.progress >= 1 or at > collector.patience:
                break
    return collector.samples()


def _pieces(modality: Modality, live: Live, settings: Settings, devices: ExitStack) -> Iterator[object]:
    if modality is Modality.VOICE:
        from reguise.capture.microphone import listen

        return devices.enter_context(closing(listen(settings.microphone, live.cancel)))
    from reguise.capture.camera import Camera

    camera = live.camera or devices.enter_context(Camera(settings.camera, live.on_frame))
    return camera.frames(live.cancel)
