"""What happened: the activity log, and the reports that are drawn from it."""
