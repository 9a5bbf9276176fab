"""`python -m reguise_desktop`, which is also where the bundle starts."""

from reguise_desktop.entry import main

main()
