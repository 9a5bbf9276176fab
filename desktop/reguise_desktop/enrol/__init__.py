"""The Enrol screen."""
