"""Add the folder of `reguise.exe` to this user's PATH, or take it out. NSIS itself would cut a long PATH short.

python user_path.py (add | remove)
"""

import sys
import winreg
from pathlib import Path

folder = str(Path(__file__).parents[1] / "bin")
with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as environment:
    try:
        path, kind = winreg.QueryValueEx(environment, "Path")
    except FileNotFoundError:
        path, kind = "", winreg.REG_EXPAND_SZ
    others = [part for part in path.split(";") if part and part.casefold() != folder.casefold()]
    winreg.SetValueEx(environment, "Path", 0, kind, ";".join([*others, folder] if sys.argv[1] == "add" else others))
