"""What the operator is told in a line: what a reissue cancels, and what a better engine would gain."""

from reguise.engines.catalogue import ENGINES, Modality
from reguise.engines.thresholds import Thresholds

REISSUE_LIMITS = (
    "A reissue cancels a leaked template or a leaked key. If both leaked together, enrol again with a new PIN."
)


def misses(engine: str, with_pin: bool = False) -> str:
    """The share of people's own attempts that an engine turned away when it was calibrated."""
    thresholds = Thresholds.shipped(ENGINES[engine])
    share = thresholds.lenient_misses if with_pin and ENGINES[engine].relaxes_with_pin else thresholds.strict_misses
    return "under 1%" if share < 0.01 else f"about {share:.0%}"


def advice(engine: str, with_pin: bool) -> str | None:
    """What a PIN or the neural models would gain over an engine that needs no download."""
    modality: Modality = ENGINES[engine].modality
    neural = ENGINES[f"{modality}-neural"]
    if engine == neural.name:
        return None
    pin = "" if with_pin else f"with a PIN, {misses(engine, with_pin=True)}; "
    how = f"--engine {neural.name}" if neural.installed else "`reguise models download`"
    chosen = f"{engine} with a PIN" if with_pin else engine
    return (
        f"Averaged over our test sets, {chosen} turns away {misses(engine, with_pin)} of real attempts; "
        f"{pin}{neural.name} ({how}), {misses(neural.name)}."
    )
