"""Runs in the bundle before anything else."""

import os
import sys
from pathlib import Path

carried = Path(sys._MEIPASS, "models")
if carried.is_dir():
    os.environ.setdefault("REGUISE_MODELS", str(carried))

# The loader has read this already. A program that the kiosk starts must get the system's libraries, not the bundle's.
if sys.platform == "linux":
    os.environ.pop("LD_LIBRARY_PATH", None)
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = original
