"""Trials of people against each other, and the error rates that they give."""
