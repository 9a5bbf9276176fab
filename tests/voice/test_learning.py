from dataclasses import replace

import pytest

from reguise.engines.acquire import acquire
from reguise.engines.base import Purpose, Reference
from reguise.engines.learning import Learner
from reguise.engines.rule import judge
from support.voices import said


@pytest.mark.parametrize(("room", "teaches"), [(0.01, False), (0.1, True)])
def test_a_voice_that_barely_passes_with_its_pin_teaches_nothing(engine_named, room, teaches):
    engine = engine_named("voice-builtin")
    matcher, own = engine.scheme.unprotected(), acquire(engine, [said("john", n) for n in (1, 2, 3)], Purpose.ENROLL)
    learner = Learner(engine, Reference(matcher, matcher.protect(engine.features(own, Purpose.ENROLL))))
    look = acquire(engine, [said("john", 6)], Purpose.VERIFY)
    evidence = engine.measure(look, learner.reference)
    evidence = replace(evidence, score=judge(engine.rule, evidence, with_pin=True).threshold + room)
    assert bool(learner.taught(look, evidence, vouched=False, with_pin=True)) is teaches


def test_a_template_that_vouched_looks_have_moved_cannot_be_turned_without_a_voucher(engine_named):
    engine = engine_named("voice-builtin")
    matcher, own = engine.scheme.unprotected(), acquire(engine, [said("john", n) for n in (1, 2, 3)], Purpose.ENROLL)
    learner = Learner(engine, Reference(matcher, matcher.protect(engine.features(own, Purpose.ENROLL))))

    def taught(learner, number, vouched):
        look = acquire(engine, [said("john", number)], Purpose.VERIFY)
        return learner.taught(look, engine.measure(look, learner.reference), vouched=vouched, with_pin=True)

    assert taught(learner, 1, vouched=False)
    for _ in range(10):
        learner = taught(learner, 6, vouched=True)
    assert not taught(learner, 1, vouched=False)
    assert taught(learner, 1, vouched=True)
