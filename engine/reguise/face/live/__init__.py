"""Gathering a face from a camera, and deciding whether it is live."""
