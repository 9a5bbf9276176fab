import gc
import itertools
import os
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from reguise import Outcome, Recording
from reguise.capture import microphone
from reguise.capture.microphone import listen, microphone_names
from reguise.engines.live import Live
from reguise.errors import Cancelled, DeviceError, UnreadableInput
from reguise.voice.live.collector import microphone_test
from support.faces import photos
from support.sounds import write_sound
from support.speakers import answering, reading
from support.stations import enroll
from support.voices import RATE, said

WITHOUT_PORTAUDIO = """
import ctypes.util, sys
from reguise.cli.main import run
find = ctypes.util.find_library
ctypes.util.find_library = lambda name: None if "portaudio" in name else find(name)
print(run(["enroll", "Ada", "--voice"]), run(["enroll", "Ada", "--face", sys.argv[1], "--engine", "face-pixels"]))
"""


def blocks(name=""):
    return closing(listen(name, threading.Event()))


def test_a_tone_on_one_channel_arrives_at_the_microphones_own_rate_and_resamples(room):
    tone = 0.5 * np.sin(2 * np.pi * 1000 * np.arange(48_000 * 60) / 48_000)
    with room.plays(np.column_stack([np.zeros_like(tone), tone]), 48_000), blocks() as heard:
        block = next(block for block in itertools.islice(heard, 300) if np.abs(block.samples[:50]).max() > 0.2)
    assert block.rate == 44_100
    assert np.abs(block.samples).max() == pytest.approx(0.5, abs=0.05)
    assert np.argmax(np.abs(np.fft.rfft(block.at(16_000), 16_000))) == pytest.approx(1000, abs=5)


def test_speech_on_one_channel_is_taken_over_louder_noise_on_the_other(room):
    speech = np.tile(said("john", 1).samples, 12)
    noise = np.random.default_rng(0).normal(0, 0.2, len(speech))
    with room.plays(np.column_stack([noise, 0.3 * speech]), RATE), blocks() as heard:
        sounding = itertools.dropwhile(lambda block: not block.samples.any(), heard)
        levels = [block.samples.std() for block in itertools.islice(sounding, 15, 30)]
    assert 0.005 < max(levels) < 0.1


def test_a_sound_file_plays_as_the_microphone_no_faster_than_life_and_then_falls_silent(tmp_path, monkeypatch):
    sound, cancel = said("john", 1).samples[4_000:8_000], threading.Event()
    monkeypatch.setenv("REGUISE_MICROPHONE", str(write_sound(tmp_path / "said.wav", sound, RATE)))
    start, heard = time.monotonic(), listen("Headset", cancel)
    played = np.concatenate([block.samples for block in itertools.islice(heard, 5)])
    assert time.monotonic() - start > 0.45
    assert played == pytest.approx(np.pad(sound, (0, 4_000)), abs=1e-4)
    cancel.set()
    with pytest.raises(Cancelled):
        next(heard)


def test_a_file_that_is_not_sound_is_refused_by_name(tmp_path, monkeypatch):
    (notes := tmp_path / "notes.wav").write_text("not sound")
    monkeypatch.setenv("REGUISE_MICROPHONE", str(notes))
    with pytest.raises(UnreadableInput, match="notes"), blocks() as heard:
        next(heard)


def test_the_environment_names_a_microphone_over_the_setting(room, monkeypatch):
    monkeypatch.setenv("REGUISE_MICROPHONE", "default")
    with blocks("Headset") as heard:
        assert next(heard).rate == 44_100


def test_the_microphone_test_shows_a_level_and_speech(tmp_path):
    file = write_sound(tmp_path / "said.wav", said("john", 1).samples, RATE)
    with closing(microphone_test(str(file), threading.Event())) as test:
        shown = list(itertools.islice(test, 13))
    assert max(step.level for step in shown) > 0.5
    assert shown[-1].speech_seconds > 0.5


def test_resampling_leaves_no_thread_behind():
    block, threads = Recording(np.zeros(4410), 44_100), Path("/proc/self/task")
    gc.disable()
    try:
        before = len(list(threads.iterdir()))
        for _ in range(20):
            block.at(16_000)
        assert len(list(threads.iterdir())) <= before
    finally:
        gc.enable()


def test_pure_silence_gives_a_hint_about_permission(station, room):
    enroll(station, "Ada")
    cancel, hints = threading.Event(), []

    def hear(guidance):
        if "silence" in guidance.hint:
            hints.append(guidance.hint)
            cancel.set()

    with pytest.raises(Cancelled):
        station.verify("Ada", "voice", Live(on_guidance=hear, cancel=cancel))
    assert "permission" in hints[0]
    assert station.person("Ada").voice.failures == 0


def test_samples_that_are_not_numbers_fail_closed(station, room, monkeypatch):
    enroll(station, "Ada")
    real = microphone._next_block
    monkeypatch.setattr(microphone, "_next_block", lambda *waiting: real(*waiting) * np.nan)
    attempt = station.verify("Ada", "voice")
    assert attempt.outcome is Outcome.NOT_ACQUIRED
    assert "permission" in attempt.reason


@pytest.mark.sweep
def test_an_unplugged_microphone_meets_a_deadline_and_a_rescan_finds_it_again(station, room, monkeypatch):
    station.enroll("Ada", "voice", [Recording(reading("john", "0123456789"), RATE)] * 2)
    with monkeypatch.context() as hasty:
        unplugging = Live(on_guidance=lambda _: (room.unplug(), hasty.setattr(microphone, "STALL_SECONDS", 0.5)))
        attempt = station.verify("Ada", "voice", unplugging)
    assert attempt.outcome is Outcome.NOT_ACQUIRED
    assert "Plug it in again" in attempt.reason
    assert microphone_names() == []
    room.plug_in()
    assert microphone_names() == ["default"]
    with answering("john", room):
        assert station.verify("Ada", "voice")


def test_a_chosen_microphone_that_is_gone_is_not_swapped_for_another(room):
    with pytest.raises(DeviceError, match="'Headset' is not connected"), blocks("Headset") as heard:
        next(heard)


@pytest.mark.parametrize(
    ("name", "status", "code"),
    [
        ("USB Mic: Audio", "state: RUNNING", "microphone-in-use"),
        ("", "state: RUNNING", "microphone-in-use"),
        ("USB Mic: Audio", "closed", "microphone-unplugged"),
        ("Headset: Audio", "state: RUNNING", "microphone-unplugged"),
    ],
)
def test_a_microphone_that_another_program_holds_is_in_use(no_microphone, tmp_path, monkeypatch, name, status, code):
    (tmp_path / "cards").write_text(" 1 [Mic            ]: USB-Audio - USB Mic\n     Maker USB Mic at usb-0000:00\n")
    (stream := tmp_path / "card1/pcm0c/sub0").mkdir(parents=True)
    (stream / "status").write_text(status + "\n")
    monkeypatch.setattr(microphone, "_ALSA", tmp_path)
    with pytest.raises(DeviceError) as refusal, blocks(name) as heard:
        next(heard)
    assert refusal.value.cause.code == code


def test_with_no_microphone_the_message_offers_a_recording(no_microphone):
    with pytest.raises(DeviceError, match=r"No microphone was found.*use a recording"), blocks() as heard:
        next(heard)


def test_listing_the_microphones_does_not_disturb_a_recording(room):
    with blocks("default") as heard:
        next(heard)
        assert microphone_names() == ["default"]
        assert next(heard).seconds == pytest.approx(microphone.BLOCK_SECONDS)


def test_on_windows_portaudio_stops_on_the_thread_that_started_it(room, monkeypatch):
    monkeypatch.setattr(microphone, "_WINDOWS", True)
    for _ in range(2):
        with blocks() as heard:
            assert next(heard).rate == 44_100
        assert not sys.modules["sounddevice"]._initialized


def test_without_portaudio_faces_still_work_and_the_message_names_the_package(station):
    command = [sys.executable, "-c", WITHOUT_PORTAUDIO, os.fspath(photos("s10")[0])]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.split()[-2:] == ["3", "0"]
    assert "libportaudio2" in done.stderr + done.stdout
