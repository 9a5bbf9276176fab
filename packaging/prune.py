"""Delete what Reguise never loads from a Python folder that it is installed in, for Linux or for Windows.

python packaging/prune.py FOLDER
"""

import re
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

STANDARD_LIBRARY = (
    *("test", "idlelib", "tkinter", "turtledemo", "ensurepip", "lib2to3", "venv", "pydoc_data", "config-3*"),
    *("lib-dynload/_test*", "lib-dynload/_tkinter*", "../DLLs/_test*", "../DLLs/_tkinter*", "../DLLs/*.pdb"),
)
PACKAGES = (
    *("bin", "pip*", "setuptools*", "pkg_resources", "_distutils_hack", "distutils-precedence.pth", "wheel*"),
    *("**/tests", "**/*.pxd", "**/*.pyx", "**/*.c", "**/*.cpp", "**/*.h", "**/*.a", "**/*.lib"),
    # These only speed up the Python modules beside them.
    *("fontTools/**/*.so", "fontTools/**/*.pyd"),
    *("onnx/backend/test", "onnx/test", "onnxruntime/transformers", "onnxruntime/tools", "onnxruntime/quantization"),
    # Python's module has its own copy of the runtime.
    *("onnxruntime/capi/libonnxruntime.so*", "onnxruntime/capi/onnxruntime.dll"),
    *("matplotlib/mpl-data/sample_data", "sklearn/datasets/images", "numpy/f2py/src", "numpy/_core/include"),
)
KEPT_CASCADE = "haarcascade_frontalface_alt2.xml"
QT_FOLDERS = (
    "qml",
    "translations",
    "metatypes",
    "libexec",
    "include",
    "typesystems",
    "glue",
    "doc",
    "scripts",
    "resources",
)
QT_PLUGINS = (
    *("platforms/*qxcb.*", "platforms/*qwayland*", "platforms/*qwindows.*", "platforms/*qoffscreen.*"),
    *("platformthemes/*", "platforminputcontexts/*compose*", "platforminputcontexts/*ibus*", "styles/*"),
    *("wayland-shell-integration/*xdg-shell*", "wayland-decoration-client/*", "iconengines/*", "printsupport/*"),
    *(f"imageformats/*q{kind}.*" for kind in ("gif", "ico", "jpeg", "svg", "tiff", "webp")),
)


def prune(folder: Path) -> None:
    (packages,) = {path.resolve() for path in folder.glob("[Ll]ib/**/site-packages")}
    for root, patterns in ((packages.parent, STANDARD_LIBRARY), (packages, PACKAGES)):
        for pattern in patterns:
            delete(root.glob(pattern))
    delete(folder.rglob("__pycache__"))
    delete(path for path in packages.glob("cv2/data/*.xml") if path.name != KEPT_CASCADE)
    prune_qt(packages)


def prune_qt(packages: Path) -> None:
    """Keep the modules that the windows import, the plugins above, and the libraries that those need."""
    source = "".join(path.read_text("utf-8") for path in packages.glob("reguise_desktop/**/*.py"))
    imported = set(re.findall(r"PySide6\.(Qt\w+)", source))
    pyside = packages / "PySide6"
    qt = pyside / "Qt" if (pyside / "Qt").is_dir() else pyside
    delete(root / name for root in (pyside, qt) for name in QT_FOLDERS)
    plugins = {path for pattern in QT_PLUGINS for path in (qt / "plugins").glob(pattern)}
    delete(path for path in qt.glob("plugins/*/*") if path not in plugins)
    delete(path for path in pyside.iterdir() if path.is_file() and path.suffix in ("", ".exe", ".pyi"))
    binaries = [path for path in (*pyside.iterdir(), *qt.glob("lib/*")) if path.is_file() and path.suffix != ".py"]
    delete_unneeded(binaries, [*plugins, *(path for path in binaries if path.name.partition(".")[0] in imported)])


def delete_unneeded(libraries: Iterable[Path], programs: Iterable[Path]) -> None:
    """A program or library holds the file name of each library that it needs, on both systems."""
    unread = list(programs)
    unneeded = set(libraries) - set(unread)
    while unread:
        content = unread.pop().read_bytes().lower()
        needed = {path for path in unneeded if path.name.lower().encode() + b"\0" in content}
        unneeded -= needed | {path.resolve() for path in needed}
        unread += needed
    delete(unneeded)


def delete(paths: Iterable[Path]) -> None:
    for path in list(paths):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    prune(target)
    if (target / "bin").is_dir():  # On Linux, Python's own libraries lie among those of the tools that came with it.
        own = [path for path in (target / "lib").iterdir() if path.is_file()]
        delete_unneeded(own, [target / "bin/python3", *target.glob("lib/python3.*/lib-dynload/*")])
