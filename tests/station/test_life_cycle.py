"""Enrol, verify, reissue and revoke, on every engine and a real keyring."""

import secrets
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from reguise import Recording, ReguiseError, Station
from reguise.arrays import unit
from reguise.engines.base import Purpose
from reguise.engines.catalogue import ENGINES
from reguise.errors import (
    AlreadyEnrolled,
    KeyMissing,
    ModelError,
    NotAcquired,
    NotEnrolled,
    PinRequired,
    Rejected,
    UnknownName,
    UsageError,
)
from reguise.protection.keys import Key, PresentedKey
from reguise.protection.translated_rp import TranslatedRP
from reguise.station.enrolments.templates import template_of
from support import gnome_keyring
from support.heads import Visitor
from support.stations import FACES, PIN, add_look, damage, enroll, media, needed_keys, verify, whole_record

pytestmark = pytest.mark.usefixtures("quick_argon2")


def stored(station, name, modality):
    return template_of(whole_record(station, name, modality))


def features_of(engine, pieces, purpose=Purpose.VERIFY):
    return engine.features([engine.sample(piece, purpose) for piece in pieces], purpose)


@pytest.mark.parametrize("name", ENGINES)
def test_a_reissue_keeps_the_score_and_cancels_everything_from_before(name, engine_named, keyring, tmp_path):
    engine = engine_named(name)
    modality, station = engine.modality, Station.init()
    enrolment, probe = media(modality, 0)
    # At its threshold, face-pixels knows its owner in no other photo.
    station.enroll("Ada", modality, probe if name == "face-pixels" else enrolment, engine=name)
    before, old_keys = station.verify("Ada", modality, probe), gnome_keyring.key_names(keyring, station.folder)
    old_template, _ = stored(station, "Ada", modality)
    shutil.copytree(station.folder, tmp_path / "stolen")
    assert before.accepted
    assert not verify(station, "Ada", modality, person=1)

    station.reissue("Ada")

    after = station.verify("Ada", modality, probe)
    assert (after.accepted, after.score) == (True, pytest.approx(before.score, abs=1e-5))
    new_key = stored(station, "Ada", modality)[1].derive()
    assert not engine.scheme.under(new_key).scores([old_template], [features_of(engine, [probe])]) >= engine.rule.level(
        True
    )
    assert len(old_keys - gnome_keyring.key_names(keyring, station.folder)) == 1
    assert gnome_keyring.key_names(keyring, station.folder) == needed_keys(station.folder)
    with pytest.raises(KeyMissing):
        Station(tmp_path / "stolen").verify("Ada", modality, probe)

    station.revoke("Ada")
    assert len(gnome_keyring.key_names(keyring, station.folder)) == 1
    assert not station.person("Ada").enrolments[0].active
    with pytest.raises(NotEnrolled, match="revoked"):
        station.verify("Ada", modality, probe)


@pytest.mark.parametrize("name", ["face-neural", "face-builtin", pytest.param("face-pixels", marks=pytest.mark.sweep)])
def test_the_right_face_is_rejected_under_hundreds_of_wrong_keys_and_pins(name, engine_named):
    engine, key = engine_named(name), Key.generate()
    features, right = features_of(engine, media("face", 0)[0][:1]), key.derive(PIN)
    template = engine.scheme.under(right).protect(features)
    # Whatever the wrong PIN, Argon2id turns it into an unrelated secret.
    wrong = [
        key.derive(),
        key.derive("482914"),
        *(PresentedKey(secrets.token_bytes(32), key.wrap) for _ in range(80)),
    ]
    wrong += [PresentedKey(right.secret, secrets.token_bytes(32)) for _ in range(60)]
    wrong += [Key.generate().derive() for _ in range(60)]
    assert engine.scheme.under(right).scores([template], [features]) == pytest.approx(1)
    assert max(engine.scheme.under(other).scores([template], [features])[0, 0] for other in wrong) < -1


def test_a_pin_is_needed_survives_a_reissue_and_lowers_the_threshold(station):
    enroll(station, "Ada", pin=PIN)
    enroll(station, "Bo")
    station.reissue_all()
    with pytest.raises(PinRequired):
        verify(station, "Ada")
    assert not verify(station, "Ada", pin="000000")
    accepted = verify(station, "Ada", pin=PIN)
    assert accepted
    assert accepted.threshold < verify(station, "Bo").threshold
    with pytest.raises(UsageError, match="has no PIN"):
        verify(station, "Bo", pin=PIN)
    with pytest.raises(UsageError, match="at least 6"):
        enroll(station, "Cy", pin="12345")


def test_reissuing_everybody_replaces_every_key_and_keeps_the_rest(keyring):
    station = Station.init()
    enroll(station, "Ada")
    enroll(station, "Bo", person=1)
    station.revoke("Bo")
    station.config("activity-days", "7")
    old, events = gnome_keyring.key_names(keyring, station.folder), station.log()
    Station().reissue_all()
    assert not old & gnome_keyring.key_names(keyring, station.folder)
    assert station.log()[1:] == events
    assert verify(station, "Ada")
    assert (station.settings().activity_days, station.person("Bo").voice.active) == (7, False)


def test_an_enrolment_is_replaced_only_on_request_and_only_by_a_good_one(station):
    enroll(station, "Ada")
    with pytest.raises(AlreadyEnrolled):
        enroll(station, "ADA", person=1)
    with pytest.raises(NotAcquired):
        station.enroll("Ada", "voice", Recording(np.zeros(80_000), 16_000), replace=True)
    assert verify(station, "Ada")
    enroll(station, "Ada", person=1, replace=True)
    assert (bool(verify(station, "Ada")), bool(verify(station, "Ada", person=1))) == (False, True)


def test_revoking_one_modality_leaves_the_other_and_removing_leaves_nobody(station):
    enroll(station, "Ada")
    enroll(station, "ada", "face")
    assert station.revoke("Ada", "face") == ["face"]
    assert verify(station, "Ada")
    assert enroll(station, "ADA", "face").name == "Ada"
    station.remove("Ada")
    assert station.people() == []
    with pytest.raises(UnknownName):
        verify(station, "Ada")


def test_a_second_look_raises_its_own_score_and_a_strangers_is_refused(station):
    sample = FACES[0]
    station.enroll("Ada", "face", sample.enrolment)
    before = station.verify("Ada", "face", sample.probes[0])
    with pytest.raises(Rejected):
        station.add_look("Ada", "face", FACES[1].enrolment)
    assert station.person("Ada").face.failures == 1
    assert station.verify("Ada", "face", sample.probes[0]).score == before.score
    assert station.add_look("Ada", "face", sample.probes[0]).looks == 2
    assert station.verify("Ada", "face", sample.probes[0]).score > before.score


def test_a_look_that_is_only_near_needs_a_fresh_verification(station, engine_named, monkeypatch, clock):
    enroll(station, "Ada")
    assert verify(station, "Ada")
    engine = engine_named("voice-lpcc")
    monkeypatch.setattr(engine, "rule", replace(engine.rule, strict=100.0))
    assert add_look(station, "Ada").looks == 2
    clock(301)
    with pytest.raises(Rejected, match="five minutes"):
        add_look(station, "Ada")


def test_an_enrolment_keeps_its_engine_when_the_models_come_or_go(station, use_models, monkeypatch, tmp_path):
    assert enroll(station, "Ada", "face").engine == "face-builtin"
    use_models(*ENGINES["face-neural"].models)
    assert enroll(station, "Bo", "face", person=1).engine == "face-neural"
    assert verify(station, "Ada", "face").engine == "face-builtin"
    monkeypatch.setenv("REGUISE_MODELS", str(tmp_path / "none"))
    with pytest.raises(ModelError, match="not installed"):
        verify(station, "Bo", "face", person=1)
    assert station.reissue("Bo").enrolments


@pytest.mark.parametrize("count", [0, 101])
def test_no_files_or_too_many_are_refused_before_any_is_read(station, count):
    with pytest.raises(UsageError, match="from 1 to 100"):
        station.enroll("Ada", "face", ["missing.jpg"] * count)


@pytest.mark.parametrize("nothing", [None, [None], 7, b"photo", object()])
def test_what_is_no_picture_is_an_error_and_never_opens_the_camera(station, nothing, monkeypatch):
    monkeypatch.setattr("reguise.capture.camera.Camera", None)
    enroll(station, "Bo", "face")
    for call in (lambda: station.enroll("Ada", "face", nothing), lambda: station.verify("Bo", "face", nothing)):
        with pytest.raises(ReguiseError):
            call()
    with pytest.raises(ReguiseError):
        station.identify(nothing)


def test_what_a_script_would_naturally_pass_works(station):
    station.enroll("Ada", "face", map(Image.open, FACES[0].enrolment), pin=482913, number=42)
    assert station.verify(42, "face", Image.open(FACES[0].probes[0]), pin="482913")
    assert station.config("activity-days", 30).activity_days == 30
    assert station.config("kiosk-tiles", True).kiosk_tiles
    with pytest.raises(UsageError, match="passphrase"):
        station.restore("station.backup")


@pytest.mark.parametrize("damaged", [False, True])
def test_replacing_an_enrolment_drops_its_pin_only_on_request(station, damaged):
    enroll(station, "Ada", pin=PIN)
    if damaged:
        damage(station.folder, "voice")
    with pytest.raises(PinRequired):
        enroll(station, "Ada", replace=True)
    assert not enroll(station, "Ada", replace=True, drop_pin=True).pin


def test_several_looks_count_equally():
    looks = unit(np.random.default_rng(0).normal(size=(4, 1, 128)) + 1.5)
    matcher = TranslatedRP(128, 112).under(Key.generate().derive())
    template, weight = matcher.protect(looks[0]), 1.0
    for look in looks[1:]:
        template, weight = matcher.add_look(template, weight, look)
    shares = np.linalg.lstsq(matcher.project(looks[:, 0]).T, matcher.layers.reveal(template)[0])[0]
    assert shares / shares.sum() == pytest.approx([0.25] * 4)


@pytest.mark.parametrize("old", [PIN, None])
def test_a_member_changes_or_adds_a_pin_and_keeps_their_score(station, old):
    enroll(station, "Ada", pin=old)
    before, (_, own), (_, strangers) = verify(station, "Ada", pin=old), media("voice", 0), media("voice", 1)
    for probe, pin in [(strangers, old), *([(own, "000000")] if old else [])]:
        with pytest.raises(Rejected):
            station.change_pin("Ada", "voice", probe, pin=pin, new_pin="135790")
    station.change_pin("Ada", "voice", own, pin=old, new_pin="135790")
    station.reissue("Ada")
    assert verify(station, "Ada", pin="135790").score == pytest.approx(before.score, abs=1e-5)
    assert not verify(station, "Ada", pin=PIN)


def test_a_forgotten_pin_is_replaced_by_enrolling_again(station):
    enroll(station, "Ada", pin=PIN, number="7")
    made = station.reset_pin("7", "voice", media("voice", 0)[0], new_pin="135790")
    assert (made.engine, made.number) == ("voice-lpcc", "7")
    assert (bool(verify(station, "Ada", pin="135790")), bool(verify(station, "Ada", pin=PIN))) == (True, False)


def test_a_pin_alone_needs_a_number_and_is_locked_out_like_a_face(station):
    with pytest.raises(UsageError, match="number"):
        station.enroll("Ada", "pin", pin=PIN)
    station.enroll("Ada", "pin", pin=PIN, number="7")
    station.reissue("7")
    assert station.verify("7", "pin", pin=PIN)
    assert [station.verify("7", "pin", pin="000000").outcome for _ in range(6)] == ["rejected"] * 5 + ["locked"]


def test_only_a_pin_excuses_someone_from_the_prompts(station):
    with pytest.raises(PinRequired):
        enroll(station, "Ada", "face", prompts=False)
    enroll(station, "Ada", "face", prompts=False, pin=PIN)
    enroll(station, "Bo", "face")
    station.config("always-challenge", "off")
    assert station.verify("Ada", "face", Visitor("s10", obeys=0).live(), pin=PIN)
    assert not station.verify("Bo", "face", Visitor("s10", obeys=0).live())
