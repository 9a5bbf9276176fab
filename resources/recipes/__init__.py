"""Seeded scripts that rebuild everything in `reguise_resources`."""
