"""A function for each experiment in the catalogue: from a `Setup`, and a `Cohort` if it reads files, to a `Result`."""
