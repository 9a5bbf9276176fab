"""Recipes for the parameters of the face engines."""
