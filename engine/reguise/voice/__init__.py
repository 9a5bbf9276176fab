"""Samples in; speech, its quality and its features out."""
