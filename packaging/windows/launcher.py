"""Write `reguise.exe`, which runs the command line in the Python beside it, wherever the two are installed.

python packaging/windows/launcher.py FILE
"""

import io
import sys
import zipfile
from importlib.resources import files
from pathlib import Path

launcher = Path(sys.argv[1])
# distlib's launcher runs the archive at its own end, with the program that the line before the archive names.
launcher.write_bytes((files("distlib") / "t64.exe").read_bytes() + b"#!<launcher_dir>\\..\\python\\python.exe -I\n")
with zipfile.ZipFile(archive := io.BytesIO(), "w") as script:
    script.writestr("__main__.py", "from reguise_desktop.entry import main\n\nif __name__ == '__main__':\n    main()\n")
with launcher.open("ab") as file:
    file.write(archive.getvalue())
