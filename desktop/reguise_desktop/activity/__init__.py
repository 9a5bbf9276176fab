"""What happened at the station: the log, and the report that is drawn from it."""
