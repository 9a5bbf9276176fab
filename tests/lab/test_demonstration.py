from dataclasses import replace

import numpy as np
import pytest

from reguise.capture import microphone
from reguise.capture.recordings import Recording, read_recording
from reguise.engines.catalogue import ENGINES
from reguise.engines.live import Live
from reguise.lab.demonstration import Demonstration, Turn
from reguise.lab.seeds import seeded_key
from reguise.protection.keys import Key
from reguise.settings import Settings
from reguise_resources import SAMPLE_VOICES


@pytest.fixture(autouse=True)
def _seeded_keys(monkeypatch):
    keys = (seeded_key(number) for number in range(10_000))
    monkeypatch.setattr(Key, "generate", lambda: Key((key := next(keys)).secret, key.wrap))


@pytest.mark.parametrize("name", ENGINES)
def test_only_the_right_person_with_the_right_key_gets_in(engine_named, name):
    engine_named(name)
    sample = Demonstration.of_sample(name)
    scenes = {turn: sample.taking(turn).scene() for turn in Turn}
    assert [turn for turn, scene in scenes.items() if scene.accepted] == [Turn.RIGHT_KEY]
    assert scenes[Turn.WRONG_KEY].score < -1e6 < scenes[Turn.STOLEN_KEY].score
    alone, keyed, several = (float(picture.caption.split()[-1]) for picture in sample.theft()[1:])
    assert abs(alone) < 0.3
    assert alone < keyed <= several


def test_a_reissue_changes_the_template_and_not_the_score():
    sample = Demonstration.of_sample("voice-lpcc")
    before, after = sample.scene(), sample.taking(Turn.REISSUE).taking(Turn.RIGHT_KEY).scene()
    assert after.score == pytest.approx(before.score)
    assert not np.array_equal(after.steps[-1].pixels, before.steps[-1].pixels)


def test_without_translation_a_wrong_key_can_get_in_at_a_small_m():
    small = replace(Demonstration.of_sample("face-builtin"), m=2)
    accepted = [
        sum(replace(small, translated=translated).taking(Turn.WRONG_KEY).scene().accepted for _ in range(15))
        for translated in (True, False)
    ]
    assert accepted[0] == 0 < accepted[1]


def test_a_volunteer_speaks_and_nothing_is_written(monkeypatch, tmp_path):
    files = sorted(max(path for path in SAMPLE_VOICES.iterdir() if path.is_dir()).iterdir())
    recordings = [read_recording(file) for file in files * 2]
    blocks = (Recording(part, each.rate) for each in recordings for part in np.array_split(each.samples, 8))
    monkeypatch.setattr(microphone, "listen", lambda *_: (block for block in blocks))
    sample = Demonstration.of_sample("voice-lpcc")
    volunteer = sample.with_volunteer(Live(), Settings()).with_attempt(Live(), Settings())
    assert volunteer.scene().score > replace(volunteer, probe=sample.probe).scene().score
    assert [picture.caption for picture in volunteer.scene().steps] == ["Microphone", "Spectrum", "Stored template"]
    assert not list(tmp_path.iterdir())
