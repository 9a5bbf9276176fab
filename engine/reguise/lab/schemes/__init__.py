"""The protection schemes that experiments can run: the papers', later ones, and a user's own."""
