"""The people of a run: their folders or vectors, the features made from them, and their seeded keys."""
