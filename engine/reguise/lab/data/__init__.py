"""The people of a run: their folders or vectors, and the features made from them."""
