"""What people share, or what hides them, must not make them match."""

import cv2
import numpy as np
import pytest

from recipes.face.conditions import CONDITIONS, UNSEEN
from recipes.face.trials import Photo, trials
from reguise.capture.pictures import read_frames
from reguise.engines.base import Purpose
from reguise.errors import NotAcquired
from reguise.face.geometry import turned
from reguise.face.visibility import USUAL_DOUBLING, USUAL_SHADING
from reguise.lab.folders import list_people
from support.faces import PEOPLE, compared, photo, photos, scene


def in_condition(engine, name, frame):
    return (CONDITIONS | UNSEEN)[name](frame, engine.sight(frame).face)


def described(engine, frame):
    try:
        return Photo(engine.sample(frame, Purpose.VERIFY), enrols=True)
    except NotAcquired:
        return Photo(None)


def false_matches(engine, tried):
    return int((tried.margins(engine, engine.rule.strict)[~tried.own] >= 0).sum())


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_picture_is_set_upright(strong, turns):
    frame = scene("s12", 4, at=(0.35, 0.45))
    upright, other = strong.sight(frame), strong.sight(turned(frame, turns))
    assert np.vdot(strong.describe(other), strong.describe(upright)) > 0.85
    # The box is drawn on the camera's own picture.
    left, top, width, height = other.box
    shown = turned(frame, turns)
    rows, columns = (np.array([[top, top + height], [left, left + width]]).T * shown.shape[:2]).T.round().astype(int)
    x, y, w, h = upright.face.box.round().astype(int)
    inside = shown[slice(*rows), slice(*columns)]
    assert inside.std() == pytest.approx(frame[y : y + h, x : x + w].std(), rel=0.1)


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
        assert unenrolled.matches or (strong.listing.stem == "face-builtin-1" and unenrolled.unsure)


def test_what_is_worn_raises_the_threshold_and_nothing_lowers_it(strong):
    plain = [scene("s12", number) for number in range(4)]
    worn = [in_condition(strong, "thick frames", frame) for frame in plain]
    bare, framed = (compared(strong, frames[:3], frames[3:]) for frames in (plain, worn))
    assert strong.rule.strict <= bare.threshold < framed.threshold - 0.03
    assert framed.matches


@pytest.mark.parametrize(
    ("condition", "measure", "usual"),
    [("ghosted", "doubling", USUAL_DOUBLING), ("half in shadow", "shading", USUAL_SHADING)],
)
def test_a_double_image_and_harsh_light_are_measured(engine_named, condition, measure, usual):
    engine = engine_named("face-builtin")
    for person in PEOPLE:
        plain, spoiled = scene(person), in_condition(engine, condition, scene(person))
        before, after = (engine.sight(frame).visibility for frame in (plain, spoiled))
        assert getattr(before, measure) < usual < getattr(after, measure)
        assert after.obscurity > before.obscurity


@pytest.mark.parametrize(
    "condition",
    ["upside down", "thick frames", "mask and sunglasses", "cap and thick frames", "pixelated", "veil", "fisheye"],
)
def test_strangers_at_one_camera_do_not_match_in_a_shared_condition(strong, data, condition):
    frames = [[read_frames(file)[0] for file in person.files[:2]] for person in list_people(data / "face/webcam")]
    persons = [[described(strong, in_condition(strong, condition, frame)) for frame in own] for own in frames]
    assert false_matches(strong, trials(strong, persons, 1)) == 0


def test_children_get_higher_thresholds_that_keep_them_apart(strong, data):
    files = sorted((data / "face/groups/children").iterdir())[:60]
    tried = trials(strong, [[described(strong, read_frames(file)[0])] for file in files], 1)
    strangers = tried.scores[~tried.own]
    assert strangers.size > 1500
    assert false_matches(strong, tried) <= strangers.size / 1000
    assert np.median(strong.raised(0.0, tried.crowded, 0.0)) > 0.05


def test_the_recipes_decide_as_an_attempt_does(strong):
    persons = [[described(strong, photo(person, number)) for number in range(4)] for person in PEOPLE[:2]]
    margins = trials(strong, persons).margins(strong, strong.rule.strict)[0]
    for margin, probe in ((margins[3], photo("s10", 3)), (margins[7], photo("s12", 3))):
        comparison = compared(strong, photos("s10")[:3], [probe])
        assert comparison.score - comparison.threshold == pytest.approx(margin, abs=1e-9)


def test_only_a_narrow_miss_is_unsure(strong):
    stranger, owner = (compared(strong, photos("s10")[:3], [photo(person, 4)]) for person in ("s22", "s10"))
    assert not stranger.unsure
    assert not owner.unsure
    blends = (
        cv2.addWeighted(strong.crop(photo("s10", 4)), 1 - share, strong.crop(photo("s22", 4)), share, 0)
        for share in np.arange(0.3, 0.9, 0.04)
    )
    unsure = [each for blend in blends if (each := compared(strong, photos("s10")[:3], [blend])).unsure]
    assert unsure
    assert not any(each.matches for each in unsure)
