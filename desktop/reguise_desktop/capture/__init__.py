"""Taking a face or a voice, live or from files. Enrol, Verify and the kiosk share these."""
