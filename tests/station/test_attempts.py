"""What holds for every attempt, whichever way it comes in."""

import pytest

from reguise.errors import Rejected
from support.stations import PIN, enroll, media, verify

pytestmark = pytest.mark.usefixtures("quick_argon2")


@pytest.mark.parametrize(("bar", "cause"), [({"suspended": True}, "suspended"), ({"until": "2001-01-01"}, "expired")])
def test_a_member_who_is_barred_cannot_change_their_pin(station, bar, cause):
    enroll(station, "Ada", pin=PIN)
    station.edit("Ada", **bar)
    with pytest.raises(Rejected) as refusal:
        station.change_pin("Ada", "voice", media("voice", 0)[1], pin=PIN, new_pin="730518")
    assert refusal.value.cause.code == station.log(action="pin")[0].cause == cause
    station.edit("Ada", suspended=False, until=None)
    assert verify(station, "Ada", pin=PIN)
