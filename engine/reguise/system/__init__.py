"""Changes to a Debian or Ubuntu system, which root makes: the face login and the locked-down kiosk."""
