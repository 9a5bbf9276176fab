"""A package's public names, written once in its stub for type checkers, and each imported when it is first used."""

import importlib
import re
from collections.abc import Callable
from pathlib import Path


def exports(package: str, file: str) -> tuple[Callable[[str], object], list[str]]:
    """The package's `__getattr__` and `__all__`, from the stub's lines `from .module import name as name`."""
    stub = Path(file).with_suffix(".pyi").read_text(encoding="utf-8")
    homes = {name: module for module, name in re.findall(r"^from (\.\S+) import (\w+) as ", stub, re.MULTILINE)}

    def find(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(importlib.import_module(homes[name], package), name)

    return find, sorted(homes)
