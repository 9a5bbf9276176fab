import numpy as np

from recipes.voice.calibration import CLEAN, calibrate
from recipes.voice.trials import ROUNDS, Trials
from reguise.arrays import unit
from reguise.voice.engines.threshold import COHORT_SIZE


def crowd(seed, shared, people=60, probes=6):
    """Voiceprints with this share in common. Each round of an attempt adds one more look at the same voice."""
    random, speakers = np.random.default_rng(seed), np.arange(people).repeat(probes)
    voices = np.sqrt(1 - shared) * unit(random.normal(size=(people, 64))) + np.sqrt(shared) * np.eye(64)[0]
    looks = voices[speakers] + 0.5 * unit(random.normal(size=(ROUNDS, len(speakers), 64)))
    scores = unit(voices) @ unit(looks.cumsum(axis=0)).mT
    seconds = 3.0 * np.arange(1, ROUNDS + 1).reshape(-1, 1, 1)
    return Trials(scores, np.zeros_like(scores), seconds, scores, speakers, refused=0)


def test_a_calibrated_rule_holds_for_other_people_who_share_more_than_any_that_it_saw():
    found = calibrate({("plain", CLEAN): crowd(0, 0.0), ("alike", CLEAN): crowd(1, 0.2)}, noisy_seconds=0.3)
    for shared, others in ((0.25, 0), (0.5, COHORT_SIZE)):
        unseen = crowd(2, shared)
        assert found.false_matches(unseen, others) <= 1e-3 * unseen.strangers
        assert found.misses(unseen, others)[1] < 0.05
    assert found.false_matches(unseen, others=0) > 1e-3 * unseen.strangers, "only the cohort shows so large a share"
