"""The operator's care of a station: settings, backups, recovery and checks."""
