"""What people share, or what hides them, must not make them match."""

import cv2
import numpy as np
import pytest

from recipes.face.conditions import CONDITIONS, UNSEEN
from recipes.face.trials import described, trials
from reguise.capture.pictures import read_frames
from reguise.engines.base import Purpose
from reguise.engines.rule import judge
from reguise.errors import NotAcquired
from reguise.face.engines.base import HAT
from reguise.face.geometry import turned
from reguise.lab.data.folders import list_people
from support.faces import PEOPLE, compared, photo, photos, scene


def in_condition(engine, name, frame):
    return (CONDITIONS | UNSEEN)[name](frame, engine.sight(frame).face)


def false_matches(engine, tried):
    return int(judge(engine.rule, tried.evidence).accepted[~tried.own].sum()) if tried else 0


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_picture_is_set_upright(strong, turns):
    frame = scene("s12", 4, at=(0.35, 0.45))
    upright, other = strong.sight(frame), strong.sight(turned(frame, turns))
    assert np.vdot(strong.describe(other), strong.describe(upright)) > 0.85
    # The box is drawn on the camera's own picture, which is the upright one turned.
    left, top, width, height = upright.box
    for _ in range(turns):
        left, top, width, height = top, 1 - left - width, height, width
    assert other.box == pytest.approx((left, top, width, height), abs=0.03)


def test_a_camera_on_its_side_follows_the_face_after_a_few_frames(strong):
    frame, sighting = turned(scene("s10"), 1), None
    for _ in range(3):
        try:
            sighting = strong.sight(frame, thorough=False)
        except NotAcquired:
            continue
    assert sighting.face.turns == 3
    assert strong.sight(frame, thorough=False, near=sighting.face).visibility.upright


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("sunglasses", "eyes-covered"),
        ("mask", "mouth-covered"),
        ("scarf", "mouth-covered"),
        ("fogged", "face-washed-out"),
    ],
)
def test_a_hidden_face_is_refused_with_what_to_take_off(engine_named, condition, cause):
    engine = engine_named("face-neural")
    for purpose in Purpose:
        with pytest.raises(NotAcquired) as refusal:
            engine.sample(in_condition(engine, condition, scene("s12")), purpose)
        assert refusal.value.cause.code == cause


def test_ordinary_glasses_get_in_whether_or_not_they_were_enrolled(strong):
    for person in PEOPLE:
        worn = [in_condition(strong, "thin glasses", scene(person, number)) for number in range(4)]
        assert compared(strong, worn[:3], worn[3:]).matches
        # Without a PIN, the first built-in version can narrowly miss glasses that were not enrolled.
        unenrolled = compared(strong, photos(person)[:4], worn[3:])
        assert unenrolled.matches or (strong.listing.stem == "face-builtin-1" and unenrolled.near_miss)


def test_what_is_worn_raises_the_threshold(strong):
    plain = [scene("s12", number) for number in range(4)]
    worn = [in_condition(strong, "thick frames", frame) for frame in plain]
    bare, framed = (compared(strong, frames[:3], frames[3:]) for frames in (plain, worn))
    assert bare.threshold < framed.threshold - 0.03
    assert framed.matches


def test_a_headscarf_raises_the_threshold_only_if_both_pictures_show_one(engine_named):
    engine, plain = engine_named("face-builtin"), [scene("s12", number) for number in range(4)]
    worn = [in_condition(engine, "pale headscarf", frame) for frame in plain]
    one, both = (compared(engine, frames[:3], worn[3:]) for frames in (plain, worn))
    assert one.threshold < both.threshold - 0.03
    assert both.matches


@pytest.mark.parametrize("person", PEOPLE)
def test_a_hat_is_named_unless_it_was_enrolled(engine_named, person):
    engine = engine_named("face-builtin")
    bare, other, hatted = (
        [engine.sample(frame, Purpose.VERIFY)]
        for frame in (scene(person), scene(person, 1), in_condition(engine, "hard hat", scene(person)))
    )
    assert engine.hindrance(hatted, engine.facts_of(bare)) is engine.hindrance(hatted, {}) is HAT
    assert engine.hindrance(hatted, engine.facts_of(hatted)) is None
    assert engine.hindrance(other, engine.facts_of(bare)) is None


def test_a_dim_frame_is_brightened_before_it_is_given_up(neural):
    noise = np.random.default_rng(0).normal(0, 3, scene("s12").shape)
    sighting = neural.sight((0.05 * scene("s12") + noise).clip(0, 255).astype(np.uint8))
    assert (sighting.gain > 4, sighting.brightness < 14) == (True, True)
    assert np.vdot(neural.describe(sighting), neural.describe(neural.sight(scene("s12")))) > 0.7


@pytest.mark.sweep
@pytest.mark.parametrize(
    "condition", ["upside down", "pale headscarf", "stretched", "cap and thick frames", "pixelated", "veil", "fisheye"]
)
def test_strangers_at_one_camera_do_not_match_in_a_shared_condition(strong, data, condition):
    frames = [[read_frames(file)[0] for file in person.files[:2]] for person in list_people(data / "face/webcam")]
    persons = [[described(strong, in_condition(strong, condition, frame)) for frame in own] for own in frames]
    assert false_matches(strong, trials(strong, persons, 1)) == 0


def test_children_get_higher_thresholds_that_keep_them_apart(strong, data):
    files = sorted((data / "face/groups/children").iterdir())[:60]
    tried = trials(strong, [[described(strong, read_frames(file)[0])] for file in files], 1)
    assert (~tried.own).sum() > 1500
    assert false_matches(strong, tried) <= (~tried.own).sum() / 1000
    assert np.median(judge(strong.rule, tried.evidence).threshold) > strong.rule.strict + 0.05


def test_the_recipes_decide_as_an_attempt_does(strong):
    persons = [[described(strong, photo(person, number)) for number in range(5)] for person in PEOPLE[:2]]
    evidence = trials(strong, persons, presented=2).evidence
    for column, person in ((3, "s10"), (8, "s12")):
        attempt = compared(strong, photos("s10")[:3], photos(person)[3:5])
        in_recipe = evidence.score[0, column], judge(strong.rule, evidence).threshold[0, column]
        assert (attempt.score, attempt.threshold) == pytest.approx(in_recipe, abs=1e-9)


def test_only_a_narrow_miss_is_a_near_miss(strong):
    stranger, owner = (compared(strong, photos("s10")[:3], [photo(person, 4)]) for person in ("s22", "s10"))
    assert not stranger.near_miss
    assert not owner.near_miss
    blends = (
        cv2.addWeighted(strong.crop(photo("s10", 4)), 1 - share, strong.crop(photo("s22", 4)), share, 0)
        for share in np.arange(0.3, 0.9, 0.04)
    )
    near = [each for blend in blends if (each := compared(strong, photos("s10")[:3], [blend])).near_miss]
    assert near
    assert not any(each.matches for each in near)
