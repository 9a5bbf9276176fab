"""An unattended machine: admission, and what follows it."""
