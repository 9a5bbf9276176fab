"""Gathering a voice from a microphone, and deciding whether it is live."""
