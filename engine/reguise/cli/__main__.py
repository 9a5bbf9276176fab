"""`python -m reguise.cli`: the command line, without the commands that open a window."""

import sys

from reguise.cli.main import run
from reguise.cli.streams import prepare_streams

if __name__ == "__main__":
    prepare_streams()
    sys.exit(run(sys.argv[1:]))
