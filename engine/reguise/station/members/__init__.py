"""Who belongs to the station: finding people, and changing their details."""
