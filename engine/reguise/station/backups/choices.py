"""A station's own choices in a backup: its settings, logo, translations and operator passphrase.

A restore takes them only when asked to, or into a station that has never been used for anything else.
"""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from reguise.errors import DamagedRecord, ReguiseError
from reguise.files import make_private_folder, replacing
from reguise.settings import SETTINGS
from reguise.station.history.activity import Action
from reguise.station.kiosk import languages
from reguise.station.records import LOCAL_PREFIX, OperatorRecord, SettingsRecord, Typed, counter_in, read_settings
from reguise.storage.records import STATION, Change, Record
from reguise.storage.session import Session

LOGO, LOGO_SETTING = "logo", "kiosk-logo"
TRANSLATION_PREFIX = "translation-"
LARGEST_LOGO = 20_000_000
OPERATOR_PASSPHRASE = "operator passphrase"


@dataclass(frozen=True, kw_only=True)
class Unused(Typed):
    """Up to this line of the activity, nothing was done here but to restore."""

    KIND = f"{LOCAL_PREFIX}unused"
    last_line: int = 0


def is_unused(session: Session) -> bool:
    with suppress(DamagedRecord):
        last_line = (Unused.read(session) or Unused()).last_line
        line = next((line for line in session.lines() if line.fields["action"] != Action.BACKUP), None)
        return line is None or (line.number or 0) <= last_line
    return False


def file_records(session: Session, folder: Path) -> Iterator[Record]:
    """The logo and the translations are files outside the store, so only a backup has these records."""
    with suppress(ReguiseError, OSError):
        path = Path(read_settings(session).kiosk_logo)
        if path.is_file() and path.stat().st_size <= LARGEST_LOGO:
            yield Record(LOGO, STATION, {"suffix": path.suffix}, path.read_bytes())
    for path in (folder / languages.FOLDER).glob("*.po"):
        with suppress(OSError):
            yield Record(TRANSLATION_PREFIX + path.stem, STATION, {}, path.read_bytes())


@dataclass
class Choices:
    """What a restore would do with them."""

    changes: list[Change] = field(default_factory=list)
    taken: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    """Both name only what differs."""
    files: dict[Path, bytes] = field(default_factory=dict)

    def write_files(self) -> None:
        for path, contents in self.files.items():
            make_private_folder(path.parent)
            with replacing(path) as draft:
                draft.write_bytes(contents)


def plan_choices(
    session: Session, folder: Path, records: Mapping[str, Record], *, asked: bool, unused: bool
) -> Choices:
    plan = Choices()
    for kind, record in records.items():
        if kind.startswith(TRANSLATION_PREFIX) and record.body:
            path = folder / languages.FOLDER / Path(f"{kind.removeprefix(TRANSLATION_PREFIX)}.po").name
            takes = asked or (unused and not path.exists())
            if not _holds(path, record.body):
                (plan.taken if takes else plan.kept).append(f"the translation {path.name}")
                plan.files |= {path: record.body} if takes else {}
        if kind.startswith((LOGO, TRANSLATION_PREFIX)):
            continue
        own = session.header_even_if_damaged(kind, STATION)
        mends = own is not None and not own.head and own.rank[:1] == record.rank[:1]
        takes = asked or mends or (unused and (own is None or own.rank[:1] < record.rank[:1]))
        if kind == SettingsRecord.KIND:
            record, logo = _with_logo(record, records.get(LOGO), folder, session)
            plan.files |= logo if takes else {}
        (plan.taken if takes else plan.kept).extend(_differences(own, record))
        if takes and asked and record.rank:  # It is a new choice, and so outranks the one that it replaces.
            counter = max(counter_in(session, kind), int(record.rank[0])) + 1
            record = replace(record, head={**record.head, "counter": counter}, rank=(counter,))
        plan.changes += [record] if takes else []
    return plan


def _with_logo(record: Record, logo: Record | None, folder: Path, session: Session) -> tuple[Record, dict[Path, bytes]]:
    """The settings, pointing to where this machine has that picture, and the file to write if it has none."""
    if logo is None or logo.body is None:
        return record, {}
    settings, paths = SettingsRecord.of(record), []
    with suppress(ReguiseError):
        paths.append(read_settings(session).kiosk_logo)
    same = next((path for path in (*paths, settings.chosen[LOGO_SETTING]) if _holds(Path(path), logo.body)), None)
    suffix = "".join(filter(str.isalnum, logo.head["suffix"]))
    path = Path(same) if same else folder / f"logo-{hashlib.sha256(logo.body).hexdigest()[:12]}.{suffix}"
    record = replace(record, head={**record.head, "chosen": {**settings.chosen, LOGO_SETTING: str(path)}})
    return record, {} if same else {path: logo.body}


def _holds(path: Path, contents: bytes) -> bool:
    with suppress(OSError):
        return path.is_file() and path.stat().st_size == len(contents) and path.read_bytes() == contents
    return False


def _differences(own: Record | None, theirs: Record) -> list[str]:
    if theirs.kind == SettingsRecord.KIND:
        ours, other = (SettingsRecord.of(own) if own else SettingsRecord()).settings(), SettingsRecord.of(theirs)
        return [key for key in SETTINGS if key in other.chosen and other.chosen[key] != ours.text(key)]
    same = own is not None and own.head.get("hash") == theirs.head.get("hash")
    return [OPERATOR_PASSPHRASE] if theirs.kind == OperatorRecord.KIND and not same else []
