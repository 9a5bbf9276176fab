"""Features, a scheme and a threshold: an engine makes and scores templates, and knows no store."""
