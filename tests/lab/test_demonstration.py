import re
from dataclasses import replace

import numpy as np
import pytest

from reguise.capture import microphone
from reguise.capture.recordings import Recording, read_recording
from reguise.engines.catalogue import ENGINES, Modality
from reguise.engines.live import Live
from reguise.errors import NotAcquired
from reguise.lab import SLIDES, Demonstration, Protection, Role, Take, Turn, members_of, score_class, takes_of, theft
from reguise.lab.teaching import demonstration, thefts
from reguise.settings import Settings
from reguise_resources import SAMPLE_FACES, SAMPLE_VOICES


def figures(scene):
    return [float(picture.caption.split()[-1]) for picture in scene.pictures if picture.caption[-1].isdigit()]


@pytest.mark.parametrize("name", ENGINES)
def test_only_the_right_person_with_the_right_key_gets_in_and_no_turn_looks_like_a_failure(engine_named, name):
    engine_named(name)
    shown = Demonstration.staged(name)
    verdicts = [shown.taking(turn).scene().verdict for turn in Turn]
    assert [verdict.headline for verdict in verdicts] == ["Accepted", "Kept out", "Kept out", "Reissued"]
    assert all(verdict.right for verdict in verdicts)
    thief = thefts.Thief(shown)
    alone, keyed = (thefts.likeness(each, thief.target) for each in (thief.without_key(), thief.with_key()))
    assert abs(alone) < 0.3
    assert keyed == pytest.approx(0.11, abs=0.03) if name == "face-pixels" else keyed > 0.85


def test_a_strangers_face_leads_to_their_own_template_and_not_the_owners():
    shown = Demonstration.staged("face-pixels")
    own, stolen = (shown.taking(turn).scene() for turn in (Turn.RIGHT_KEY, Turn.STOLEN_KEY))
    assert [picture.caption for picture in stolen.pictures[:2]] == ["Owner, enrolled", "Stored template"]
    same = [np.array_equal(a.pixels, b.pixels) for a, b in zip(own.pictures, stolen.pictures, strict=True)]
    assert (same, stolen.links) == ([True, True, False, False], ("→", "vs", "←"))


def test_one_leak_and_other_peoples_photos_give_a_face_back_which_only_a_fresh_matrix_may_cancel():
    shown = Demonstration.staged("face-pixels")
    (_, keyed, guided), (pcarp, same, average) = figures(theft(shown)), figures(thefts.two_routes(shown))
    assert keyed < 0.2 < average < average + 0.1 < guided == same < pcarp < 1
    reissued, fresh, _ = (picture.caption.split("\n")[1] for picture in thefts.forgery(shown).pictures)
    assert (reissued, fresh[:8]) == ("gets in, at 1.00", "kept out")


@pytest.mark.parametrize(("name", "any_get_in"), [("face-pixels", True), ("face-builtin", True), ("voice-lpcc", False)])
def test_the_wrong_keys_that_get_in_agree_with_what_the_slide_says(monkeypatch, name, any_get_in):
    monkeypatch.setattr(demonstration, "TALLY_KEYS", 400)
    slide = next(slide for slide in SLIDES if "by chance" in slide.title)
    scene = slide.scene(slide.applied_to(Demonstration.staged(name)))
    if any_get_in:
        lucky, chance = map(int, re.search(r"(\d+) got in. The chance is (\d+)%", scene.story).groups())
        assert chance == round(100 * np.arccos(scene.verdict.threshold) / np.pi)
        assert lucky / 4 == pytest.approx(chance, abs=7)
    else:
        assert "hardly any key gets in. Of 400 more wrong keys, none got in." in scene.story


def test_each_layer_throws_a_wrong_key_further_off():
    shown = Demonstration.staged("face-pixels")
    bare, translated, wrapped = (
        replace(shown, protection=each).taking(Turn.WRONG_KEY).scene().verdict.score for each in Protection
    )
    assert wrapped < -1e9 < -1e7 < translated < -100 < -1 < bare


def test_a_reissue_changes_the_template_and_not_the_score():
    shown = Demonstration.staged("voice-lpcc")
    after = shown.taking(Turn.REISSUE).scene()
    assert after.verdict.score == pytest.approx(shown.scene().verdict.score)
    assert not np.array_equal(after.pictures[0].pixels, after.pictures[1].pixels)


def test_without_translation_a_wrong_key_can_get_in_at_a_small_m():
    small = replace(Demonstration.staged("face-builtin"), m=2)
    accepted = [
        sum(replace(small, protection=each).taking(Turn.WRONG_KEY).scene().verdict.accepted for _ in range(15))
        for each in (Protection.TRANSLATED, Protection.PROJECTED)
    ]
    assert accepted[0] == 0 < accepted[1]


def test_the_slide_that_needs_pixels_says_when_they_are_not_the_engine_on_show():
    own, other = (thefts.two_routes(Demonstration.staged(name)).story for name in ("face-pixels", "voice-lpcc"))
    assert other == f"{own} This step uses a sample face and face-pixels."


@pytest.mark.sweep
@pytest.mark.parametrize("name", ["face-builtin", "voice-lpcc"])
def test_each_slide_has_pictures_a_story_and_an_equation(name):
    staged = Demonstration.staged(name)
    for slide in SLIDES:
        shown = slide.applied_to(staged)
        scene = slide.scene(shown)
        assert len(scene.pictures) > 1
        assert all([scene.story, *slide.equation(shown)])


def test_a_volunteer_speaks_another_engine_can_use_them_and_nothing_is_written(monkeypatch, tmp_path):
    recordings = [read_recording(file) for file in sorted((SAMPLE_VOICES / "linda").iterdir()) * 2]
    blocks = (Recording(part, each.rate) for each in recordings for part in np.array_split(each.samples, 8))
    monkeypatch.setattr(microphone, "listen", lambda *_: (block for block in blocks))
    takes = {role: Take.filmed("voice-builtin", role, Live(), Settings()) for role in (Role.OWNER, Role.ATTEMPT)}
    for name in ("voice-builtin", "voice-lpcc"):
        shown = Demonstration.staged(name, takes)
        assert shown.scene().verdict.score > shown.taking(Turn.STOLEN_KEY).scene().verdict.score
    assert not list(tmp_path.iterdir())


def test_files_that_the_engine_cannot_use_are_refused_and_not_replaced_by_a_sample():
    with pytest.raises(NotAcquired):
        Demonstration.staged("face-pixels", takes_of(Role.IMPOSTOR, [SAMPLE_VOICES / "cori" / "01.opus"]))


def test_the_class_is_scored_against_itself_and_whoever_is_left_out_is_named():
    members = members_of(SAMPLE_FACES, Modality.FACE)
    members[1] = replace(members[1], attempt=Take((SAMPLE_FACES / "CREDIT.md",)))
    stolen, own = (score_class(members, "face-builtin", stolen_key=each) for each in (True, False))
    assert ([name for name, _ in stolen.left_out], stolen.matrix.names) == (["s12"], ["s10", "s22", "s24"])
    assert np.array_equal(stolen.matrix.matches, np.eye(3))
    assert own.matrix.scores.diagonal() == pytest.approx(stolen.matrix.scores.diagonal())
    assert own.matrix.scores[0, 1] < -1e6
