"""An attempt, from the claim to the log, and the rules on who may get in."""
