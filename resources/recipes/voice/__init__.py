"""Recipes for the parameters of the voice engines."""
