"""The encrypted store, and the vaults that hold its keys."""
