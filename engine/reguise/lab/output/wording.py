"""Figures as people read them."""

from reguise.lab.accuracy.metrics import Rate
from reguise.lab.output.results import Cell, Share


def percent(share: float) -> str:
    """Two decimals, or two significant digits of a smaller share."""
    if share == 1:
        return "100%"
    if 0.99995 <= share < 1:
        return ">99.99%"
    return f"{share:.2%}" if abs(share) >= 0.001 else f"{100 * share:.2g}%"


def figure(score: float) -> str:
    """A score. A wrong key's can be billions below any threshold."""
    if abs(score) < 1e6:
        return f"{score:z.3f}" if abs(score) < 100 else f"{score:,.0f}"
    return f"{score / 1e9:,.1f} billion" if abs(score) >= 1e9 else f"{score / 1e6:,.0f} million"


def interval(rate: Rate) -> str:
    return f"{percent(rate.value)} ({percent(rate.low)} to {percent(rate.high)}), {rate.errors:,} of {rate.trials:,}"


def shown(cell: Cell) -> str:
    if isinstance(cell, Share):
        return percent(cell)
    if isinstance(cell, float):
        return f"{cell:.4g}"
    return "" if cell is None else str(cell)
