"""What a thief can do with stolen templates and keys."""
