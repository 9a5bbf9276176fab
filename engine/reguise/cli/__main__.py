"""`python -m reguise.cli`: the command line, without the commands that open a window."""

import sys

from reguise.cli.main import run

if __name__ == "__main__":
    sys.exit(run(sys.argv[1:]))
