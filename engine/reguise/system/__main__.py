"""What the Debian package runs: `upgraded` renews the login's and the kiosk's files, and `removing` takes them out."""

import sys

from reguise.errors import ReguiseError
from reguise.system import kiosk, login
from reguise.system.plan import REAL_ROOT, is_ours

for installed, renewal, removal in (
    (login.SERVICE, login.plan_after_upgrade, login.plan_to_disable),
    (kiosk.SCRIPT, kiosk.plan_after_upgrade, kiosk.plan_to_uninstall),
):
    if is_ours(REAL_ROOT / installed):
        try:
            {"upgraded": renewal, "removing": removal}[sys.argv[1]](REAL_ROOT).perform_every_step()
        except ReguiseError as error:  # A failure here would leave the package half installed.
            print(error, file=sys.stderr)
