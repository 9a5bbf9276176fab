"""What a class or a visitor sees. Everything is held in memory, and no file is written."""
