"""Logging in to Linux by face: the client that PAM runs, and the service that it asks."""
