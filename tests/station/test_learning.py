"""What enrolments learn from live attempts, and what they must not."""

from dataclasses import replace

import numpy as np
import pytest

from reguise import Live, Station
from reguise.arrays import unit
from reguise.engines.acquire import acquire
from reguise.engines.base import Purpose, Reference, Sample
from reguise.engines.catalogue import ENGINES, load_engine
from reguise.engines.learning import Learner
from reguise.engines.rule import Evidence, Rule, judge
from reguise.lab.data.seeds import seeded_key
from reguise.station.attempts import learning, running
from support.backups import backup_of, new_station
from support.stations import PIN, enroll, media, vault_keys, verify, whole_record

pytestmark = pytest.mark.usefixtures("quick_argon2")


@pytest.fixture
def live(station, monkeypatch):
    """Call for a live attempt as Ada, in which a sample person's file stands in for the device."""

    def attempt(modality="face", person=0, identify=False, **options):
        probe = media(modality, person)[1]

        def capture(_store, engine, _live, _options):
            return [replace(sample, media=probe) for sample in acquire(engine, [probe], Purpose.VERIFY)]

        with monkeypatch.context() as patch:
            patch.setattr(running, "gather", capture)
            return station.identify(Live()) if identify else station.verify("Ada", modality, Live(), **options)

    return attempt


@pytest.fixture
def near_miss(quick_argon2, station, monkeypatch):
    """Ada has a face and a PIN alone, and her face falls just short."""
    enroll(station, "Ada", "face", number="7")
    station.enroll("Ada", "pin", pin=PIN)
    engine, first = load_engine("face-builtin"), verify(station, "Ada", "face")
    rise = first.score - first.threshold + 0.01
    monkeypatch.setattr(engine, "rule", replace(engine.rule, strict=engine.rule.strict + rise))


def learned(station, modality="face"):
    return station.person("Ada").enrolment(modality).learned


@pytest.mark.parametrize(
    ("modality", "engine", "pin"), [("face", "face-builtin", None), ("voice", "voice-builtin", PIN)]
)
def test_a_live_attempt_teaches_and_changes_no_key(station, live, tmp_path, modality, engine, pin):
    enroll(station, "Ada", modality, engine=engine, pin=pin)
    before, keys = verify(station, "Ada", modality, pin=pin).score, vault_keys(station.folder)
    assert learned(station, modality) == 0, "a file teaches nothing"
    assert live(modality, pin=pin)
    after = verify(station, "Ada", modality, pin=pin).score
    assert (learned(station, modality), vault_keys(station.folder)) == (1, keys)
    assert after > before + 0.01
    assert not verify(station, "Ada", modality, person=1, pin=pin)

    station.reissue("Ada")
    station.change_pin("Ada", modality, media(modality, 0)[1], pin=pin, new_pin="730518")
    station.backup(tmp_path / "backup", "a long passphrase")
    other = Station.init(tmp_path / "other", passphrase="a long passphrase")
    other.restore(tmp_path / "backup", passphrase="a long passphrase")
    assert verify(other, "Ada", modality, pin="730518").score == pytest.approx(after, abs=1e-6)


def test_a_search_uses_what_was_learned(station, live):
    enroll(station, "Ada", "face")
    scores = [live(identify=True).score for _ in range(2)]
    assert scores[1] > scores[0] + 0.01


def test_two_versions_of_a_record_do_not_show_how_they_differ(station, live):
    enroll(station, "Ada", "face")
    first, second = ((live(), np.frombuffer(whole_record(station, "Ada", "face").template))[1] for _ in range(2))
    assert np.abs(first - second).max() > 1000


@pytest.mark.parametrize("why", ["switched off", "no prompts", "suspended", "teaching engine"])
def test_nothing_is_learned_if(station, live, why):
    engine = "voice-lpcc" if why == "teaching engine" else "voice-builtin"
    enroll(station, "Ada", engine=engine, pin=PIN, prompts=why != "no prompts")
    station.config("learn", why != "switched off")
    station.edit("Ada", suspended=why == "suspended")
    assert bool(live("voice", pin=PIN)) == (why != "suspended")
    assert (station.person("Ada").voice.engine, learned(station, "voice")) == (engine, 0)


@pytest.mark.usefixtures("near_miss")
def test_a_near_miss_teaches_once_the_pin_vouches_for_it(station, live):
    assert not live()
    assert not station.verify("Ada", "pin", pin="a slip")
    assert learned(station) == 0
    assert station.verify("Ada", "pin", pin=PIN)
    assert live()


@pytest.mark.usefixtures("near_miss")
@pytest.mark.parametrize("why", ["stranger", "late", "new visitor", "another's attempt"])
def test_a_refusal_is_not_vouched_for_if(station, live, monkeypatch, why):
    assert not live(person=int(why == "stranger"))
    if why == "late":
        monkeypatch.setattr(learning, "VOUCH_SECONDS", 0)
    if why == "new visitor":
        learning.forget(station.store)
    if why == "another's attempt":
        enroll(station, "Bo", person=1)
        assert verify(station, "Bo", person=1)
    assert station.verify("Ada", "pin", pin=PIN)
    assert learned(station) == 0


def test_a_face_moves_to_the_best_engine_by_itself_and_keeps_its_pin(use_models, station, live):
    use_models(*ENGINES["face-neural"].models)
    enroll(station, "Ada", "face", engine="face-builtin", pin=PIN)
    assert not live(person=1, pin=PIN)
    assert station.person("Ada").face.engine == "face-builtin"
    assert live(pin=PIN)
    moved = station.verify("Ada", "face", media("face", 0)[0][0], pin=PIN)
    assert (moved.accepted, moved.engine) == (True, "face-neural")
    assert not verify(station, "Ada", "face", pin="730518")


@pytest.mark.parametrize("how", ["vouched for", "only just", "on the PIN's threshold"])
def test_whoever_barely_gets_in_does_not_become_the_enrolment(use_models, station, live, monkeypatch, how):
    use_models(*ENGINES["face-neural"].models)
    pin = PIN if how == "on the PIN's threshold" else None
    enroll(station, "Ada", "face", engine="face-builtin", pin=pin, number="7")
    station.enroll("Ada", "pin", pin=PIN)
    engine = load_engine("face-builtin")
    strict = verify(station, "Ada", "face", pin=pin).score + (-0.15 if how == "only just" else 0.01)
    monkeypatch.setattr(engine, "rule", replace(engine.rule, strict=strict, lenient=strict - 0.2, weights={}))
    assert bool(live(pin=pin)) == (how != "vouched for")
    assert station.verify("Ada", "pin", pin=PIN)
    assert (station.person("Ada").face.engine, learned(station)) == ("face-builtin", 1)


@pytest.mark.parametrize(("voice_pin", "engine"), [(PIN, "face-builtin"), (None, "face-neural")])
def test_a_move_opens_no_way_round_a_pin(use_models, station, live, monkeypatch, voice_pin, engine):
    use_models(*ENGINES["face-neural"].models)
    monkeypatch.setattr(load_engine("face-builtin"), "is_indistinct", lambda _: True)
    assert enroll(station, "Ada", "face", engine="face-builtin").needs_pin
    enroll(station, "Ada", "voice", pin=voice_pin)
    assert live()
    assert station.person("Ada").face.engine == engine


def test_a_move_reaches_another_station_only_once_that_has_the_models(use_models, station, live, monkeypatch, tmp_path):
    enroll(station, "Ada", "face", pin=PIN)
    other = new_station(tmp_path)
    other.restore(backup_of(station))
    use_models(*ENGINES["face-neural"].models)
    assert live(pin=PIN)
    moved = backup_of(station)
    with monkeypatch.context() as without:
        without.setenv("REGUISE_MODELS", str(tmp_path / "no models"))
        other.restore(moved)
        assert verify(other, "Ada", "face", pin=PIN)
    other.restore(moved)
    assert verify(other, "Ada", "face", pin=PIN).engine == "face-neural"


def test_a_template_cannot_be_walked_to_another_person(monkeypatch):
    engine = load_engine("face-builtin")
    monkeypatch.setattr(engine, "rule", Rule(0.45, 0.3))
    monkeypatch.setattr(engine, "features", lambda samples, _: samples[0].features)
    monkeypatch.setattr(engine, "measure", lambda samples, claimed: Evidence(claimed.scores([samples[0].features])[0]))
    owner, thief = unit(np.random.default_rng(0).normal(size=(2, 1, 128)))
    matcher = engine.scheme.under(seeded_key(0, 0))
    learner = Learner(engine, Reference(matcher, matcher.protect(owner)))
    for share in np.linspace(0, 1, 200):
        look = [Sample(unit((1 - share) * owner + share * thief))]
        learner = learner.taught(look, engine.measure(look, learner.reference), vouched=False) or learner
    assert learner.looks > 50
    accepted = [
        bool(judge(engine.rule, engine.measure([Sample(who)], learner.reference)).accepted) for who in (owner, thief)
    ]
    assert accepted == [True, False]
