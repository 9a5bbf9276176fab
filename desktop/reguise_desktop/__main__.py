"""`python -m reguise_desktop`, which is how the installers start Reguise."""

from reguise_desktop.entry import main

main()
