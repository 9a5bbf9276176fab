"""A function for each experiment in the catalogue: from a `Setup`, and a `Dataset` if it reads files, to a `Result`."""
