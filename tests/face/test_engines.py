from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from reguise.engines.acquire import acquire
from reguise.engines.base import Purpose
from reguise.errors import NotAcquired
from reguise.face import pixels
from reguise.face.geometry import LAYOUT, Face, moved, similarity
from support.faces import PEOPLE, compared, photo, photos, room, scene


def features(engine, sources, purpose=Purpose.VERIFY):
    return engine.features(acquire(engine, sources, purpose), purpose)


def accepted(engine, enrolled, *probes):
    return [compared(engine, enrolled, [probe]).matches for probe in probes]


def nonsense():
    rng = np.random.default_rng(0)
    yield from (np.full((480, 640, 3), level, np.uint8) for level in (0, 128, 255))
    yield from (rng.integers(0, 256, (*size, 3), np.uint8) for size in ((1, 1), (2, 900), (112, 92), (480, 640)))
    yield from (
        cv2.resize(rng.integers(0, 256, (n, n, 3), np.uint8), (200, 200), interpolation=2) for n in range(3, 20)
    )
    yield np.kron(np.indices((12, 16)).sum(axis=0) % 2 * 255, np.ones((20, 20))).astype(np.uint8)
    yield cv2.putText(room().copy(), "O_O", (90, 300), cv2.FONT_HERSHEY_SIMPLEX, 7, (0, 0, 0), 20)


@pytest.mark.parametrize("person", PEOPLE)
def test_a_person_is_accepted_and_the_others_are_not(strong, person):
    probes = [photos(other)[5] for other in PEOPLE]
    assert accepted(strong, photos(person)[:3], *probes) == [other == person for other in PEOPLE]


def test_one_photo_enrols_and_keeps_the_others_out(engine):
    others = [file for other in PEOPLE[1:] for file in photos(other)[:3]]
    assert accepted(engine, photos("s10")[:1], photos("s10")[0], *others) == [True] + [False] * len(others)


def test_a_face_is_known_near_and_far_tilted_mirrored_and_in_dim_light(strong):
    views = [scene("s12", 4, zoom, at) for zoom, at in ((0.7, (0.2, 0.3)), (1.5, (0.8, 0.6)), (4.2, (0.5, 0.5)))]
    views += [scene("s12", 4, tilt=tilt, at=(0.35, 0.5)) for tilt in (-35, -20, 20, 35)]
    views += [scene("s12", 4)[:, ::-1], scene("s12", 4) // 6, cv2.resize(photo("s12", 4), None, fx=12, fy=12)]
    assert accepted(strong, photos("s12")[:3], *views) == [True] * len(views)


def test_what_is_not_a_face_is_never_acquired(engine):
    codes = []
    for picture in nonsense():
        with pytest.raises(NotAcquired) as refusal:
            acquire(engine, [picture], Purpose.VERIFY)
        codes.append(refusal.value.cause.code)
    # Our own detector suspects a face in a few blots, which the checks on quality then refuse.
    assert codes.count("no-face") >= len(codes) - 3


def test_only_the_dominant_face_is_scored(strong):
    frame = scene("s10", 4, at=(0.3, 0.5), behind=scene("s12", 4, zoom=1.4, at=(0.75, 0.5)))
    assert accepted(strong, photos("s10")[:3], frame) == [True]
    assert accepted(strong, photos("s12")[:3], frame) == [False]
    assert accepted(strong, [frame], photo("s10", 4)) == [True]


def test_two_comparable_faces_do_not_enrol(engine):
    frame = scene("s10", zoom=2, at=(0.45, 0.5), behind=scene("s12", zoom=1.9, at=(0.82, 0.5)))
    with pytest.raises(NotAcquired, match="more than one face"):
        engine.sample(frame, Purpose.ENROLL)


@pytest.mark.parametrize("person", PEOPLE)
def test_all_of_one_persons_pictures_enrol_together(engine, person):
    assert np.linalg.norm(features(engine, photos(person), Purpose.ENROLL)) == pytest.approx(1)


@pytest.mark.parametrize(
    ("poor", "cause"),
    [
        (lambda: cv2.resize(photo("s12"), None, fx=0.45, fy=0.45, interpolation=cv2.INTER_AREA), "too small"),
        (lambda: photo("s12") // 8, "too dark"),
        (lambda: cv2.GaussianBlur(photo("s12"), (0, 0), 4), "blurred"),
    ],
)
def test_an_enrolment_leaves_out_a_poor_picture_and_says_why_if_there_is_no_other(strong, poor, cause):
    assert len(acquire(strong, [poor(), photo("s12", 1)], Purpose.ENROLL)) == 1
    with pytest.raises(NotAcquired, match=cause):
        acquire(strong, [poor()], Purpose.ENROLL)


def test_threads_that_share_an_engine_get_what_one_thread_gets(engine):
    frames = [view for person in PEOPLE for view in (photo(person), scene(person))]
    alone = [features(engine, [frame]) for frame in frames]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(lambda frame: features(engine, [frame]), frames)), alone)


def test_our_landmarks_lie_near_yunets(engine_named):
    builtin, neural = engine_named("face-builtin"), engine_named("face-neural")
    for person in PEOPLE:
        ours, theirs = (engine.sight(scene(person, 2, tilt=12)).face for engine in (builtin, neural))
        assert np.linalg.norm(ours.landmarks - theirs.landmarks, axis=1).mean() < 0.035 * theirs.size


def test_the_papers_vector_has_its_length_and_draws_as_the_face(engine_named):
    vector = features(engine_named("face-pixels"), [photo("s12")])
    assert vector.shape == (1, 17_154)
    assert vector.mean() == pytest.approx(0, abs=1e-12)
    picture = pixels.to_picture(1e6 * vector)
    assert picture.shape == (150, 130)
    assert np.corrcoef(picture[pixels.MASK], vector[0])[0, 1] > 0.999


def test_alignment_undoes_any_turn_zoom_and_shift():
    placed = moved(LAYOUT, cv2.getRotationMatrix2D((300, 20), 40, 2.5))
    np.testing.assert_allclose(moved(placed, similarity(placed, LAYOUT)), LAYOUT, atol=1e-9)
    assert Face.around(placed).size == pytest.approx(280)
    assert Face.around(placed).yaw_ratio == pytest.approx(Face.around(LAYOUT).yaw_ratio)


def test_an_enrolment_from_an_id_card_comes_with_a_warning(station):
    card = scene("s12", behind=np.full_like(room(), (235, 228, 215)))
    assert [warning.code for warning in station.enroll("Ada", "face", card).warnings] == ["faded-picture"]
    assert not station.enroll("Ben", "face", scene("s10")).warnings
