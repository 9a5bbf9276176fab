"""The `reguise` entry point. Qt is imported only to open a window."""

import sys

from reguise.cli.main import run


def main() -> None:
    sys.exit(run(sys.argv[1:]))
