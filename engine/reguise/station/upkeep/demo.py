"""The sample people that come with Reguise, and the whole life cycle on them, in a station that is thrown away."""

import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from reguise.engines.catalogue import Modality
from reguise.errors import KeyMissing, NotEnrolled
from reguise.files import STORE_FILE
from reguise.station.attempts.policy import Attempt, Outcome
from reguise.station.facade import Station
from reguise.storage.vault import VAULT_FILE
from reguise_resources import SAMPLE_FACES, SAMPLE_VOICES

ENROLLED_FILES = 5


@dataclass(frozen=True)
class SamplePerson:
    name: str
    enrolment: list[Path]
    probes: list[Path]


@dataclass(frozen=True)
class DemoStep:
    modality: Modality
    step: str
    result: str
    as_expected: bool


def sample_people(modality: Modality) -> list[SamplePerson]:
    root = SAMPLE_FACES if modality is Modality.FACE else SAMPLE_VOICES
    folders = {folder.name: sorted(folder.iterdir()) for folder in sorted(root.iterdir()) if folder.is_dir()}
    return [
        SamplePerson(f"Sample {name.title()}", files[:ENROLLED_FILES], files[ENROLLED_FILES:])
        for name, files in folders.items()
    ]


@contextmanager
def scratch_station() -> Iterator[tuple[Station, str]]:
    """A station that is thrown away, and its vault's passphrase."""
    with tempfile.TemporaryDirectory(prefix="reguise-demo-") as scratch:
        passphrase = secrets.token_hex(16)
        yield Station.init(Path(scratch, "station"), passphrase=passphrase), passphrase


def run_demo() -> Iterator[DemoStep]:
    with scratch_station() as (station, passphrase):
        for modality in Modality:
            for step, result, as_expected in _life_cycle(station, passphrase, modality):
                yield DemoStep(modality, step, result, as_expected)


def _life_cycle(station: Station, passphrase: str, modality: Modality) -> Iterator[tuple[str, str, bool]]:
    person, stranger, *_ = sample_people(modality)
    name, probe = person.name, person.probes[0]
    enrolment = station.enroll(name, modality, person.enrolment)
    yield f"Enrol {name} from {len(person.enrolment)} files", f"enrolled with {enrolment.engine}", True
    yield "Verify, from another file", *_told(station.verify(name, modality, probe), Outcome.ACCEPTED)
    yield f"{stranger.name} tries", *_told(station.verify(name, modality, stranger.probes[0]), Outcome.REJECTED)

    stolen = station.folder.with_name(f"stolen-{modality}")
    stolen.mkdir()
    shutil.copy(station.folder / STORE_FILE, stolen)
    (new,) = station.reissue(name, modality).enrolments
    changed = f"template {enrolment.template_digest[:4].hex()} became {new.template_digest[:4].hex()}"
    yield "Reissue, with no new capture", changed, enrolment.template_digest != new.template_digest
    yield "Verify again", *_told(station.verify(name, modality, probe), Outcome.ACCEPTED)

    shutil.copy(station.folder / VAULT_FILE, stolen)
    try:
        old = Station(stolen, passphrase).verify(name, modality, probe).outcome.value, False
    except KeyMissing:
        old = "refused: its key is gone", True
    yield "Verify against the store from before", *old

    station.revoke(name, modality)
    try:
        revoked = station.verify(name, modality, probe).outcome.value, False
    except NotEnrolled:
        revoked = "refused: no enrolment", True
    yield "Revoke, and verify", *revoked


def _told(attempt: Attempt, expected: Outcome) -> tuple[str, bool]:
    detail = attempt.reason if attempt.score is None else f"score {attempt.score:.3f}, needs {attempt.threshold:.3f}"
    return f"{attempt.outcome} ({detail})", attempt.outcome is expected
