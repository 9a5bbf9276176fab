"""Logging in to Linux by face: the client that PAM runs, the service that it asks, and their installation."""
