"""The full-screen login for an unattended machine."""
