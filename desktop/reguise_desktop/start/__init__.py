"""From the first paint to an open station: first start, the vault, and the sample station."""
