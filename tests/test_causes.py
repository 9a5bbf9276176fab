"""Causes are data that any interface can word, and engines are known by name in one place."""

import ast
import re
from pathlib import Path

import reguise
from reguise import frontend
from reguise.cli.wording import ADVICE
from reguise_desktop import wording

ROOT = Path(__file__).parents[1]
SOURCES = {path: ast.parse(path.read_bytes()) for top in ("engine", "desktop") for path in (ROOT / top).rglob("*.py")}
CAUSES = [
    (node.args[0].value, ast.unparse(node.args[1]))
    for tree in SOURCES.values()
    for node in ast.walk(tree)
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "Cause" and isinstance(node.args[0], ast.Constant)
]


def test_a_code_means_one_thing():
    assert len(CAUSES) > 100
    assert [code for code, sentence in CAUSES if dict(CAUSES)[code] != sentence] == []


def test_no_cause_names_a_command_an_option_or_a_variable():
    assert [code for code, sentence in CAUSES if re.search(r"`|\s--\w|REGUISE_", sentence)] == []


def test_the_command_line_advises_only_on_causes_that_exist():
    assert ADVICE.keys() - dict(CAUSES).keys() == set()


def test_the_window_words_only_causes_that_exist():
    assert {*wording.SENTENCES, *wording.ADVICE, *wording.REMEDIES} - dict(CAUSES).keys() == set()


def test_only_the_catalogue_knows_an_engine_by_name():
    named = {
        path.relative_to(ROOT).as_posix()
        for path, tree in SOURCES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and node.value in tuple(frontend.ENGINES)
    }
    assert named == {"engine/reguise/engines/catalogue.py"}


def test_every_public_name_exists():
    assert all(getattr(door, name) is not None for door in (reguise, frontend) for name in door.__all__)
