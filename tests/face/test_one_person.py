"""Every picture of an enrolment or an attempt must be of one person."""

import shutil

import pytest

from reguise.errors import NotAcquired, Rejected
from support.faces import PEOPLE, compared, photos, scene, write_video

pytestmark = pytest.mark.usefixtures("quick_argon2")


@pytest.fixture
def stray(tmp_path):
    return shutil.copy(photos("s22")[0], tmp_path / "stray.png")


@pytest.mark.parametrize("place", range(3))
def test_an_enrolment_names_the_odd_file_wherever_it_stands(strong, stray, place):
    files = photos("s10")[:2]
    files.insert(place, stray)
    with pytest.raises(NotAcquired, match=r"^stray\.png: "):
        compared(strong, files, files[:1])


@pytest.mark.parametrize("counts", [(1, 1), (3, 3), (1, 1, 1), (2, 2, 2)])
def test_no_mixture_of_people_enrols(strong, counts):
    files = [file for person, count in zip(PEOPLE, counts, strict=False) for file in photos(person)[:count]]
    with pytest.raises(NotAcquired, match="one person"):
        compared(strong, files, files[:1])


@pytest.mark.parametrize("name", ["face-neural", "face-builtin"])
def test_one_stray_among_many_does_not_enrol(engine_named, name):
    """The first built-in version misses this, but it only adds looks: nobody new enrols on it."""
    files = [*photos("s10")[:6], photos("s12")[0]]
    with pytest.raises(NotAcquired, match="one person"):
        compared(engine_named(name), files, files[:1])


def test_a_video_of_two_people_in_turn_does_not_enrol(strong, tmp_path):
    video = write_video(tmp_path / "two.avi", [scene("s10"), scene("s10", 1), scene("s22"), scene("s22", 1)], rate=2)
    with pytest.raises(NotAcquired, match=r"^two\.avi: .* more than one person"):
        compared(strong, [video], [video])


@pytest.mark.parametrize("own", [1, 4])
def test_an_attempt_with_a_strangers_photo_fails_and_names_it(strong, stray, own):
    enrolled, owners = photos("s10")[:3], photos("s10")[3 : 3 + own]
    assert compared(strong, enrolled, owners).matches
    mixed = compared(strong, enrolled, [stray, *owners])
    assert not mixed.matches
    assert not mixed.near_miss
    assert str(mixed.objection).startswith("stray.png: ")


def test_a_second_look_with_a_strangers_photo_is_not_added(station, stray):
    station.enroll("Ada", "face", photos("s10")[:3])
    before = station.verify("Ada", "face", photos("s10")[3]).score
    with pytest.raises(NotAcquired, match=r"^stray\.png: "):
        station.add_look("Ada", "face", [*photos("s10")[4:6], stray])
    with pytest.raises(Rejected):
        station.add_look("Ada", "face", [stray])
    assert station.verify("Ada", "face", photos("s10")[3]).score == before
