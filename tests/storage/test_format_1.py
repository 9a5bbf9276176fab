"""What release 0.1.0 stored opens whole, and scores as it did then.

`format-1/` was written by that release and is never made again. It has a person named after each engine, enrolled from
the first sample person with a PIN and reissued once, and a revoked, a removed and a locked-out person.
"""

import hashlib
import json
import shutil
import time
from pathlib import Path

import pytest

from reguise import Station
from reguise.engines.catalogue import ENGINES
from reguise_resources import PARAMETERS
from support.stations import PASSPHRASE, PIN, verify

FIXTURE = Path(__file__).with_name("format-1")
EXPECTED = json.loads((FIXTURE / "expected.json").read_bytes())
SCORE_TOLERANCE = 0.02
"""Processors round 8-bit arithmetic differently."""


@pytest.fixture(params=["store", "backup"])
def opened(request, tmp_path, clock):
    clock(EXPECTED["written_at"] - time.time())  # Or the log would have expired.
    if request.param == "store":
        return Station(shutil.copytree(FIXTURE / "station", tmp_path / "copy"), PASSPHRASE)
    station = Station.init(passphrase=PASSPHRASE)
    station.restore(Station.read_backup(FIXTURE / "station.backup", PASSPHRASE))
    return station


def test_people_settings_lockouts_and_activity(opened):
    states = {p.name: [(e.active, e.locked) for e in p.enrolments] for p in opened.people()}
    assert states == {
        **{name: [(True, False)] for name in ENGINES},
        "Révoquée": [(False, False)],
        "잠김": [(True, True)],
    }
    assert opened.settings().kiosk_command == ("my program", "--flag")
    assert [event.name for event in opened.log(action="remove")] == ["Removed"]
    opened.require_operator("open sesame", "To test.")
    assert not opened.reissue_all().problems


def test_every_enrolment_scores_as_it_did(opened, use_models):
    # The engines that need the rarest models come last, so that the rest are checked before any skip.
    for name, score in EXPECTED["scores"].items():
        use_models(*ENGINES[name].models)
        attempt = verify(opened, name, ENGINES[name].modality, pin=PIN)
        assert attempt.score == pytest.approx(score, abs=SCORE_TOLERANCE, rel=SCORE_TOLERANCE), name


def test_released_parameters_never_change():
    found = {name: hashlib.sha256((PARAMETERS / name).read_bytes()).hexdigest() for name in EXPECTED["parameters"]}
    assert found == EXPECTED["parameters"]
