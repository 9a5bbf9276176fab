"""Making and changing enrolments, and the templates and keys that they hold."""
