"""Several processes and threads on one station."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from reguise import Outcome, Station
from reguise.errors import NotEnrolled
from reguise.station.attempts import running
from support import faults
from support.stations import enroll, media, needed_keys, vault_keys, verify

pytestmark = pytest.mark.usefixtures("quick_argon2")


def in_parallel(works):
    return [faults.ending(pid) for pid in [faults.start_apart(work) for work in works]]


def test_parallel_guesses_get_five_comparisons_between_them(station):
    enroll(station, "Ada")
    codes = in_parallel([lambda: verify(station, "Ada", person=1).outcome.exit_code] * 12)
    assert Counter(codes) == {Outcome.REJECTED.exit_code: 5, Outcome.LOCKED.exit_code: 7}


def test_no_update_is_lost_between_processes(station):
    enroll(station, "Ada")

    def thrice(work):
        return lambda: [work() for _ in range(3)].clear()

    def accepted():
        assert verify(station, "Ada")

    works = [lambda name=name: enroll(station, name, person=1) and None for name in ("Bo", "Cy", "Di")]
    works += map(thrice, [station.reissue_all, lambda: station.reissue("Ada"), accepted, accepted])
    works += map(thrice, [lambda: station.config("kiosk-tiles", "on"), lambda: station.config("activity-days", "9")])
    assert set(in_parallel(works)) == {faults.FINISHED}
    assert all(verify(station, name, person=1) for name in ("Bo", "Cy", "Di"))
    assert (station.settings().kiosk_tiles, station.settings().activity_days) == (True, 9)
    assert len(station.log(action="reissue")) == 6
    assert vault_keys(station.folder) == needed_keys(station.folder)


def test_of_two_enrolments_of_one_name_only_one_is_kept(station):
    works = [lambda person=person: enroll(station, "Ada", person=person) and None for person in (0, 1)]
    assert sorted(in_parallel(works)) == [faults.FINISHED, faults.REFUSED]


def test_threads_share_a_station(station):
    enroll(station, "Ada")
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda n: station.reissue("Ada") if n % 3 else verify(station, "Ada"), range(18)))


def test_a_revoke_during_the_capture_holds(station, monkeypatch):
    enroll(station, "Ada")
    gather = running.gather
    monkeypatch.setattr(running, "gather", lambda *arguments: Station().revoke("Ada") and gather(*arguments))
    with pytest.raises(NotEnrolled):
        verify(station, "Ada")


@pytest.mark.parametrize(
    ("change", "accepted"),
    [(lambda other: other.reissue("Ada"), True), (lambda other: enroll(other, "Ada", person=1, replace=True), False)],
)
def test_a_change_after_the_key_was_read_for_a_live_attempt_holds(station, monkeypatch, change, accepted):
    def capture(store, engine, _live, terms):
        change(Station())
        return gather(store, engine, [media("voice", 0)[1]], terms)

    enroll(station, "Ada")
    gather = running.gather
    monkeypatch.setattr(running, "gather", capture)
    assert station.verify("Ada", "voice").accepted is accepted
