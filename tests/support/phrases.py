"""Every word that a visitor can see at the kiosk, found in the source."""

import ast
import re
from pathlib import Path

from reguise.station.kiosk.languages import OWN_NAME, sentences_of

ROOT = Path(__file__).parents[2]
ENGINE, DESKTOP = ROOT / "engine" / "reguise", ROOT / "desktop" / "reguise_desktop"
CAPTURING = [*(ENGINE / "face").rglob("*.py"), *(ENGINE / "voice").rglob("*.py")]
"""Any sentence in a constant of these can be a hint or a reason."""
ONLY_FOR_FILES = {"other-face", "other-voice", "too-much-speech"}
FROM_THE_STATION = {
    *("suspended", "expired", "guessable-pin", "wrong-operator-passphrase", "wrong-code", "pin-needed-too"),
    *("not-staff", "staff-need-both", "operator-needed", "enrolled-already"),
}
"""The other causes that the kiosk shows in their own words."""


def phrases():
    """Each English message, and its plural if it has one."""
    found = {OWN_NAME: ""}
    for path in sorted(DESKTOP.rglob("*.py")):
        for call in _calls(_parsed(path), "tr", "tr_count"):
            one, *many = (ast.literal_eval(text) for text in call.args[:2])
            found[one] = "".join(many)
    return found | {sentence: "" for text in _engine_texts() for sentence in sentences_of(text)}


def _engine_texts():
    for path in sorted(CAPTURING):
        for constant in (node for node in _parsed(path).body if isinstance(node, ast.Assign | ast.AnnAssign)):
            texts = [node.value for node in ast.walk(constant) if isinstance(getattr(node, "value", None), str)]
            if not ONLY_FOR_FILES & set(texts):
                yield from (text for text in texts if re.fullmatch(r" ?[A-Z].* .*[.?!]", text))
    for path in sorted((ENGINE / "station").rglob("*.py")):
        for call in _calls(_parsed(path), "Cause"):
            if getattr(call.args[0], "value", None) in FROM_THE_STATION:
                yield ast.literal_eval(call.args[1])


def _parsed(path):
    return ast.parse(path.read_bytes())


def _calls(tree, *names):
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call) and getattr(node.func, "id", "") in names)
    return sorted(calls, key=lambda call: (call.lineno, call.col_offset))
