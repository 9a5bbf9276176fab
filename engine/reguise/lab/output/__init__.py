"""A result, and how it becomes words, plots, files and the report."""
