"""Bring the kiosk's .po files into step with the source: add what is new, drop what is gone, and list what is blank."""

import sys
from pathlib import Path

import polib

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from reguise.station.kiosk.languages import SHIPPED
from support.phrases import phrases

wanted = phrases()
for path in sorted(SHIPPED.glob("*.po")):
    file = polib.pofile(str(path), wrapwidth=0)
    known = {entry.msgid: entry for entry in file}
    file[:] = [known.get(one) or polib.POEntry(msgid=one, msgid_plural=many) for one, many in wanted.items()]
    file.save()
    for entry in file.untranslated_entries():
        print(f"{path.name}: {entry.msgid}")
