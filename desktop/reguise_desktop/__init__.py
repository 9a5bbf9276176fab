"""The windows, and the `reguise` entry point."""
