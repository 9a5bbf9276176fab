"""Figures as people read them."""

from reguise.lab.metrics import Rate


def percent(share: float) -> str:
    """Two decimals, or two significant digits of a smaller share."""
    return f"{share:.2%}" if share >= 0.001 else f"{100 * share:.2g}%" if share >= 1e-6 else f"{100 * share:.1g}%"


def interval(rate: Rate) -> str:
    return f"{percent(rate.value)} ({percent(rate.low)} to {percent(rate.high)}), {rate.errors:,} of {rate.trials:,}"
