"""Metrics, experiments, attacks and demonstrations. Nothing here touches a station."""

from reguise.lazy import exports as _exports

__getattr__, __all__ = _exports(__name__, __file__)
