"""The Settings screen, and the parts of it that the first start shows too."""
