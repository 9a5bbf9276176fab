"""Metrics, experiments and attacks. Nothing here touches a station."""
