"""Offline face and voice verification whose templates can be revoked like passwords."""
