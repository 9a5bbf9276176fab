"""Figures as people read them."""

from reguise.lab.accuracy.metrics import Rate
from reguise.lab.output.results import Cell, Share

EER_METHOD = (
    "The equal error rate (EER) is where the false match and false non-match rates cross, on straight lines between "
    "the thresholds that the scores give."
)


def percent(share: float) -> str:
    """Two decimals, or two significant digits of a smaller share."""
    if share == 1:
        return "100%"
    if 0.99995 <= share < 1:
        return ">99.99%"
    return f"{share:.2%}" if abs(share) >= 0.001 else f"{100 * share:.2g}%"


def figure(score: float) -> str:
    """A score. How far below the threshold a wrong key throws it means nothing."""
    return "off the scale" if score <= -100 else f"{score:z.3f}"


def interval(rate: Rate) -> str:
    return f"{percent(rate.value)} ({percent(rate.low)} to {percent(rate.high)}), {rate.errors:,} of {rate.trials:,}"


def shown(cell: Cell) -> str:
    if isinstance(cell, Share):
        return percent(cell)
    if isinstance(cell, float):
        return f"{cell:.4g}"
    return "" if cell is None else str(cell)
