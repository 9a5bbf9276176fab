"""Writing backups, keeping a folder of them, and merging one into a station."""
