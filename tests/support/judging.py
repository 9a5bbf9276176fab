"""An engine's evidence and the verdict on it, in one value."""

from types import SimpleNamespace

from reguise.engines.rule import judge


def judged(engine, samples, reference, with_pin=False):
    evidence = engine.measure(samples, reference)
    verdict = judge(engine.rule, evidence, with_pin=with_pin)
    return SimpleNamespace(
        score=evidence.score,
        threshold=float(verdict.threshold),
        matches=bool(verdict.accepted),
        near_miss=bool(verdict.near_miss),
        objection=evidence.objection if verdict.objected else None,
    )
