"""Keyed projections and the two protection schemes. Pure mathematics: no files, devices or models."""
