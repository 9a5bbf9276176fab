"""The voice engines: features, a protection scheme, and the measures that their rule weighs."""
