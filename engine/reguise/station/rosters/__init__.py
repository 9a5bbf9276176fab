"""Many people at once: reading rosters and folders of photos, and importing them."""
