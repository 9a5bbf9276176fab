"""The main window: its sidebar, and which screen is in front."""
