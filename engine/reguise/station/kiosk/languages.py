"""The kiosk's languages: gettext .po files, read as they are. A station's own files correct ours, or add to them."""

import functools
import gettext
import io
import logging
import re
from collections.abc import Iterator
from pathlib import Path

import polib

from reguise.errors import Cause, UsageError
from reguise.files import exporting, make_private_folder
from reguise.settings import Settings
from reguise_resources import ROOT

SHIPPED = ROOT / "languages"
FOLDER = "languages"
"""In the station's folder."""
ENGLISH, OWN_NAME = "en", "English"
"""Each file translates the word "English" as the name of its own language."""
_FIELD = re.compile(r"\{(\w+)[^{}]*\}")
_BETWEEN_SENTENCES = re.compile(r"(?<=[.?!])\s+(?=[A-Z])")

UNREADABLE_TRANSLATION = Cause("unreadable-translation", "The translation {path} cannot be read: {why}")

_log = logging.getLogger(__name__)


class Language:
    """Whatever no file translates stays in English."""

    def __init__(self, code: str = ENGLISH, *files: polib.POFile) -> None:
        """The first of `files` to translate a message wins."""
        self.code, self._messages = code, gettext.NullTranslations()
        for file in files:
            self._messages.add_fallback(_compiled(file))
        ids = {entry.msgid for file in files for entry in file}
        self._patterns = [(_pattern(each), each) for each in sorted(ids, key=len, reverse=True) if _FIELD.search(each)]

    @property
    def name(self) -> str:
        name = self.text(OWN_NAME)
        return self.code if name == OWN_NAME and self.code != ENGLISH else name

    def text(self, english: str, /, **fields: object) -> str:
        """The empty message is gettext's name for a file's header."""
        return english and _filled(self._messages.gettext(english), fields)

    def counted(self, one: str, many: str, count: int) -> str:
        return _filled(self._messages.ngettext(one, many, count), {"count": count})

    def sentences(self, english: str) -> str:
        """For a hint or a reason, which an engine has already filled in and joined: each sentence is looked up."""
        return " ".join(map(self._sentence, sentences_of(english)))

    def _sentence(self, english: str) -> str:
        if (exact := self.text(english)) != english:
            return exact
        for pattern, template in self._patterns:
            if template.endswith(".") and (found := pattern.fullmatch(english)):
                return self.text(template, **dict(zip(_FIELD.findall(template), found.groups(), strict=True)))
        return english


def sentences_of(text: str) -> list[str]:
    return _BETWEEN_SENTENCES.split(text.strip())


def languages(station_folder: Path) -> dict[str, Language]:
    """By code, with English first. A file that cannot be read is left out, and named in the diagnostic log."""
    paths = [*sorted((station_folder / FOLDER).glob("*.po")), *sorted(SHIPPED.glob("*.po"))]
    return _languages(tuple((path, path.stat().st_mtime_ns) for path in paths if path.is_file()))


def start_translation(station_folder: Path, code: str) -> Path:
    """The station's own file for a language, made from ours, or blank, if there is none. Raises if it is unreadable."""
    code = Settings().changed("kiosk-language", code).kiosk_language
    path, ours = station_folder / FOLDER / f"{code}.po", SHIPPED / f"{code}.po"
    if not path.exists():
        file = _read(ours) if ours.exists() else _blank(code)
        make_private_folder(path.parent)
        with exporting(path, ".po") as draft:
            draft.write_text(str(file), encoding="utf-8")
    _read(path)
    return path


@functools.lru_cache(1)
def _languages(stamped: tuple[tuple[Path, int], ...]) -> dict[str, Language]:
    files: dict[str, list[polib.POFile]] = {ENGLISH: []}
    for path, _ in stamped:
        try:
            file = _read(path)
        except UsageError as error:
            _log.warning("%s", error)
        else:
            files.setdefault(path.stem, []).append(file)
    return {code: Language(code, *files[code]) for code in sorted(files, key=lambda code: (code != ENGLISH, code))}


def _read(path: Path) -> polib.POFile:
    try:
        file = polib.pofile(path.read_text(encoding="utf-8-sig"))
        _compiled(file)
    except (OSError, ValueError, LookupError) as error:
        raise UsageError(UNREADABLE_TRANSLATION(path=path, why=error)) from error
    return file


def _compiled(file: polib.POFile) -> gettext.GNUTranslations:
    """A translation that has a field of its own invention is left out, since nothing would fill it."""
    usable = polib.POFile()
    usable.metadata = {**file.metadata, "Content-Type": "text/plain; charset=UTF-8"}
    usable.extend(entry for entry in file if set(_fields(entry)) <= set(_FIELD.findall(entry.msgid)))
    return gettext.GNUTranslations(io.BytesIO(usable.to_binary()))


def _fields(entry: polib.POEntry) -> Iterator[str]:
    for translation in (entry.msgstr, *entry.msgstr_plural.values()):
        yield from _FIELD.findall(translation)


def _blank(code: str) -> polib.POFile:
    file = _read(SHIPPED / "es.po")
    file.header, file.metadata["Language"] = "Reguise's kiosk. Fill in each msgstr, and keep each {field}.", code
    for entry in file:
        entry.msgstr, entry.msgstr_plural = "", dict.fromkeys(entry.msgstr_plural, "")
    return file


def _pattern(template: str) -> re.Pattern[str]:
    return re.compile("(.+)".join(map(re.escape, _FIELD.split(template)[::2])))


def _filled(template: str, fields: dict[str, object]) -> str:
    """Not `str.format`, which would let a translation's stray brace raise an error."""
    return _FIELD.sub(lambda field: str(fields.get(field[1], field[0])), template)
