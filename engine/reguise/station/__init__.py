"""People, their enrolments and attempts, and the policy around them."""
