"""The sample people, and ways to look inside a station's files."""

import functools
import hashlib
import sqlite3
from contextlib import closing

from reguise.capture.pictures import read_frames
from reguise.capture.recordings import read_recording
from reguise.engines.catalogue import Modality
from reguise.station.members import people
from reguise.station.upkeep.demo import sample_people
from reguise.voice.engines.base import VoiceEngine

PASSPHRASE = "the vault's passphrase"
PIN = "482913"
FACES, VOICES = sample_people(Modality.FACE), sample_people(Modality.VOICE)
SAMPLES = {"face": FACES, "voice": VOICES}


@functools.cache
def media(modality, person):
    """A sample person's enrolment and one probe, decoded once."""
    read = read_recording if modality == "voice" else lambda path: read_frames(path)[0]
    sample = SAMPLES[modality][person]
    return [read(path) for path in sample.enrolment], read(sample.probes[0])


_samples = {}


def sample_each_voice_once(monkeypatch):
    """Most of a test of the store is otherwise spent finding the speech in the same few recordings."""
    sample = VoiceEngine.sample

    def remembered(engine, recording, purpose):
        key = engine.listing, purpose, recording.rate, hashlib.blake2b(recording.samples.tobytes()).digest()
        if key not in _samples:
            _samples[key] = sample(engine, recording, purpose)
        return _samples[key]

    monkeypatch.setattr(VoiceEngine, "sample", remembered)


def enroll(station, name, modality="voice", person=0, **options):
    """By default a voice on the quickest engine, for tests that are not about engines."""
    if modality == "voice":
        options.setdefault("engine", "voice-lpcc")
    return station.enroll(name, modality, media(modality, person)[0], **options)


def add_look(station, name, modality="voice", person=0, **options):
    return station.add_look(name, modality, media(modality, person)[0], **options)


def verify(station, name, modality="voice", person=0, **options):
    return station.verify(name, modality, media(modality, person)[1], **options)


def whole_record(station, name, modality):
    with station.store.session() as session:
        return people.active_record(session, people.find(session, name), modality, whole=True)


def sql(folder, statement, *values, file="store.db"):
    with closing(sqlite3.connect(folder / file)) as db, db:
        return db.execute(statement, values).fetchall()


def needed_keys(folder):
    query = "SELECT key_name FROM records WHERE key_name NOT NULL UNION SELECT key_name FROM station"
    return {name for (name,) in sql(folder, query)}


def vault_keys(folder, file="vault.db"):
    return {name for (name,) in sql(folder, "SELECT name FROM keys", file=file)}


def folder_bytes(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def flipped(data, at=-1):
    changed = bytearray(data)
    changed[at] ^= 1
    return bytes(changed)


def damage(folder, kind, column="head", which=0):
    """Flip one bit of a record of a kind, by default the oldest."""
    rowid, sealed = sql(folder, f"SELECT rowid, {column} FROM records WHERE kind=? ORDER BY rowid", kind)[which]
    sql(folder, f"UPDATE records SET {column}=? WHERE rowid=?", flipped(sealed), rowid)
