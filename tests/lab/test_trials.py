import numpy as np
import pytest

from recipes.people import Part, people
from reguise.arrays import unit
from reguise.lab.accuracy.trials import Scenario, run_trials
from reguise.lab.data.extraction import Acquired, ProbeFile, Subject
from reguise.lab.data.seeds import seeded_key
from reguise.protection.translated_rp import TranslatedRP

SCHEME = TranslatedRP(32, 28)


def crowd(count, seed=0, probes=3, n=32):
    random = np.random.default_rng(seed)

    def subject(name):
        centre = random.normal(size=(1, n))
        looks = [unit(centre + 0.4 * random.normal(size=(1, n))) for _ in range(probes + 1)]
        return Subject(name, (), Acquired(looks[0]), tuple(ProbeFile(look) for look in looks[1:]))

    return [subject(f"{seed}-{number}") for number in range(count)]


@pytest.mark.parametrize("max_trials", [10**6, 200], ids=["all", "a sample"])
def test_every_score_is_what_one_comparison_at_a_time_gives(max_trials):
    subjects = crowd(12)
    trials = run_trials(SCHEME, subjects, seed=5, max_trials=max_trials)
    probes = [probe.features for subject in subjects for probe in subject.probes]
    keyed, plain = [SCHEME.under(seeded_key(5, subject.name)) for subject in subjects], SCHEME.unprotected()
    own = [SCHEME.under(seeded_key(5, subject.name, "impostor")) for subject in subjects]
    for (row, column), claimed in np.ndenumerate(trials.claimed):
        actual, enrolled = trials.actual[row, column], subjects[claimed].enrolment.features
        for scenario, maker, presenter in (
            (Scenario.STOLEN_KEY, keyed[claimed], keyed[claimed]),
            (Scenario.OWN_KEY, keyed[claimed], keyed[claimed] if claimed == actual else own[actual]),
            (Scenario.UNPROTECTED, plain, plain),
        ):
            expected = presenter.scores([maker.protect(enrolled)], [probes[row]]).item()
            assert trials.scores[scenario][row, column] == pytest.approx(expected)


def test_people_who_share_a_costly_key_never_present_it_as_their_own(monkeypatch):
    monkeypatch.setattr("reguise.lab.accuracy.trials.costly", lambda _: True)
    trials = run_trials(TranslatedRP(32, 32), crowd(30))
    assert trials.scores[Scenario.STOLEN_KEY] == pytest.approx(trials.scores[Scenario.UNPROTECTED], abs=1e-6)
    assert trials.genuine(Scenario.OWN_KEY) == pytest.approx(trials.genuine())
    assert trials.impostor(Scenario.OWN_KEY).size == trials.impostor().size
    assert trials.impostor(Scenario.OWN_KEY).max() < -1e6


def test_past_the_limit_every_genuine_trial_is_kept_and_the_impostors_are_a_seeded_sample():
    subjects = crowd(30)
    first, again, other = (
        run_trials(SCHEME, subjects, [Scenario.UNPROTECTED], seed, max_trials=500) for seed in (1, 1, 2)
    )
    assert 400 < first.claimed.size <= 500
    assert first.claimed[:, 0].tolist() == np.repeat(np.arange(30), 3).tolist()
    assert all(len(set(claims)) == len(claims) for claims in first.claimed.tolist())
    assert np.array_equal(first.claimed, again.claimed)
    assert not np.array_equal(first.claimed, other.claimed)


def test_the_parts_of_a_set_share_nobody_and_borrowing_leaves_the_report_alone(tmp_path):
    for number in range(20):
        (home := tmp_path / "face/orl" / f"s{number}").mkdir(parents=True)
        (home / "1.png").touch()
    plain, borrowed = (
        [{person.name for person in people(tmp_path, "face/orl", part, share)} for part in Part] for share in (0, 0.4)
    )
    assert [len(part) for part in borrowed] == [4, 6, 10]
    assert len(set.union(*borrowed)) == 20
    assert (plain[0], plain[2]) == (set(), borrowed[2])
