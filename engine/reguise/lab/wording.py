"""Figures as people read them."""

from reguise.lab.metrics import Rate
from reguise.lab.results import Cell, Share


def percent(share: float) -> str:
    """Two decimals, or two significant digits of a smaller share."""
    if share == 1:
        return "100%"
    return f"{share:.2%}" if share >= 0.001 else f"{100 * share:.2g}%" if share >= 1e-6 else f"{100 * share:.1g}%"


def interval(rate: Rate) -> str:
    return f"{percent(rate.value)} ({percent(rate.low)} to {percent(rate.high)}), {rate.errors:,} of {rate.trials:,}"


def probability(share: float) -> str:
    """A percentage, unless that would be a long string of zeros."""
    return f"{share:.1e}" if 0 < share < 1e-6 else percent(share)


def shown(cell: Cell) -> str:
    if isinstance(cell, Share):
        return probability(cell)
    if isinstance(cell, float):
        return f"{cell:.4g}"
    return "" if cell is None else str(cell)


def counted(count: int, one: str, many: str = "") -> str:
    return f"1 {one}" if count == 1 else f"{count:,} {many or one + 's'}"
