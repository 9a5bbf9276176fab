"""Reading people from a folder of their photos and recordings."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from reguise.engines.listing import Modality
from reguise.errors import Cause, UnreadableInput
from reguise.station.inputs import folded, with_number
from reguise.station.rosters.rows import Row

ENDINGS = {
    Modality.FACE: re.compile(
        r"\.(avif|bmp|gif|hei[cf]|jfif|jpe?g|p[gnp]m|png|tiff?|webp|avi|m4v|mkv|mov|mp[4g]|webm)$", re.I
    ),
    Modality.VOICE: re.compile(r"\.(aac|aiff?|amr|caf|flac|m4a|mp3|og[ag]|opus|wav|wma)$", re.I),
}
"""In a folder, only files whose names end so are taken."""

NOBODY_THERE = Cause("nobody-there", "{path} holds no photos or recordings, and no folders of them.")
NO_MEDIA = Cause("no-media", "{path} holds no photos or recordings.")
UNNAMED_FILE = Cause("unnamed-file", "The file still has the name that a camera gave it. Name it after the person.")

_COPY = re.compile(r"(?: - Copy| copy(?: \d+)?| *\([1-9]\d?\))+$")
"""What a file manager adds to keep two files apart."""
_ENDS_IN_DIGITS = re.compile(r"(?P<start>.*?[^ _.-])(?P<gap>[ _.-]*)(?<!\d)(?P<digits>\d+)")
_WITH_NUMBER = re.compile(r"(.+?) *\((\w*\d\w*)\)")
_BEFORE_A_NUMBER = re.compile(r"[a-z]|badge|emp(loyee)?|id|mem(ber)?|no|person|staff|stu(dent)?|user", re.I)
_FROM_A_CAMERA = re.compile(r"(dsc[fn]?|ima?ge?|mov|photo|pxl|screen ?shot|vid|whatsapp \w+|win)[ _-]*\d", re.I)


def read_folder(folder: Path) -> list[Row]:
    """A subfolder is a person, and so are the loose files that share a name."""
    rows, loose = [], dict[str, tuple[str, str, list[Path]]]()
    for path in sorted(folder.iterdir()):
        if path.is_dir() and not _is_hidden(path.name):
            files = media_in(path)
            rows.append(Row(path.name, path.name, files=files, fault=None if files else NO_MEDIA(path=path.name)))
        elif _by_modality([path], folder):
            name, number = _person_in(path.stem)
            loose.setdefault(folded(with_number(name, number)), (name, number, []))[2].append(path)
    for name, number, paths in loose.values():
        fault = UNNAMED_FILE if _FROM_A_CAMERA.match(paths[0].name) else None
        rows.append(Row(paths[0].name, name, number, files=_by_modality(paths, folder), fault=fault))
    if not any(row.files for row in rows):
        raise UnreadableInput(NOBODY_THERE(path=folder))
    return rows


def media_in(folder: Path) -> dict[Modality, list[Path]]:
    return _by_modality(folder.rglob("*"), folder)


def _person_in(stem: str) -> tuple[str, str]:
    """The name and number in a file's name. The digits of "Ada 2" count photos, but those of "EMP002" say who it is."""
    stem = _COPY.sub("", unicodedata.normalize("NFC", stem)).strip()
    if (parts := _ENDS_IN_DIGITS.fullmatch(stem)) and _counts_photos(*parts.groups()):
        stem = parts["start"]
    if parts := _WITH_NUMBER.fullmatch(stem):
        return parts[1].replace("_", " "), parts[2]
    return stem if stem[-1:].isdecimal() else stem.replace("_", " "), ""


def _counts_photos(start: str, gap: str, digits: str) -> bool:
    if start[-1].isdecimal():
        return len(digits) <= 2
    if len(digits) > 4 or _BEFORE_A_NUMBER.fullmatch(start):
        return False
    capitals, short = bool(re.fullmatch("[A-Z]+", start)), len(digits) <= 2
    return (short or not capitals) if gap else (short and not capitals)


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX"))


def _by_modality(paths: Iterable[Path], root: Path) -> dict[Modality, list[Path]]:
    shown = sorted(path for path in paths if not any(map(_is_hidden, path.parts[len(root.parts) :])))
    files = {m: [path for path in shown if ENDINGS[m].search(path.name) and path.is_file()] for m in Modality}
    return {modality: found for modality, found in files.items() if found}
