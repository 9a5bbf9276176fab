"""The language of the visitor at the kiosk. Everywhere else, it is English."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QLocale, Qt

if TYPE_CHECKING:
    from reguise.frontend import Language

_chosen: Language | None = None


def use_language(language: Language | None) -> None:
    """None is for leaving the kiosk."""
    global _chosen
    _chosen = language


def language_code() -> str:
    return _chosen.code if _chosen else "en"


def direction() -> Qt.LayoutDirection:
    return QLocale(language_code()).textDirection()


def tr(english: str, /, **fields: object) -> str:
    """Give it a literal, so that the test of the translations finds it."""
    if direction() is Qt.LayoutDirection.RightToLeft:  # Or a Latin name or a time would reorder the words around it.
        fields = {name: f"\N{FIRST STRONG ISOLATE}{value}\N{POP DIRECTIONAL ISOLATE}" for name, value in fields.items()}
    return _chosen.text(english, **fields) if _chosen else english.format_map(fields)


def tr_count(one: str, many: str, count: int) -> str:
    return _chosen.counted(one, many, count) if _chosen else (one if count == 1 else many).format(count=count)


def translated(text: str) -> str:
    """For words that are not the window's own: an engine's hint or reason, or the operator's welcome."""
    if _chosen is None:
        return text
    return whole if (whole := _chosen.text(text)) != text else _chosen.sentences(text)
