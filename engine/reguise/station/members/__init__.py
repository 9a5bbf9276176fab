"""Who belongs to the station: finding people, changing their details, and importing them."""
