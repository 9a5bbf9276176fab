"""The PyInstaller bundle: one folder that needs no Python.

    pyinstaller packaging/reguise.spec [-- --models DIR]
"""

import argparse
import os
import sys
from importlib.metadata import version
from pathlib import Path

import cv2
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtGui import QImageReader
from PySide6.QtCore import QSize

from reguise.models.install import import_folder

HERE = Path(SPECPATH)
ROOT = HERE.parent
PACKAGES = ("reguise", "reguise_desktop", "reguise_resources")
ICON = ROOT / "resources/reguise_resources/icons/reguise.svg"
SYSTEM_SOUND = ("libportaudio.so", "libasound.so", "libjack.so")
"""On Linux these must be the machine's own, to find its sound server's plugins."""


def checked_models(folder):
    """Only files that `reguise models import` accepts are carried."""
    os.environ["REGUISE_MODELS"] = str(Path(workpath, "models"))
    return [(str(model.path), "models") for model in import_folder(folder).models]


def bitmap_icon():
    """PyInstaller turns it into the form that Windows or macOS wants."""
    reader, path = QImageReader(str(ICON)), str(Path(workpath, "reguise.png"))
    reader.setScaledSize(QSize(512, 512))
    if not reader.read().save(path):
        raise SystemExit(f"Cannot draw {ICON}: {reader.errorString()}")
    return path


parser = argparse.ArgumentParser()
parser.add_argument("--models", type=Path, help="Carry the models that this folder holds.")
models = parser.parse_args().models

analysis = Analysis(
    [str(ROOT / "desktop/reguise_desktop/__main__.py")],
    # Commands, engines, experiments and screens are imported by name, and so are the keyring's backends.
    hiddenimports=[
        *(module for package in (*PACKAGES, "keyring.backends") for module in collect_submodules(package)),
        "matplotlib.backends.backend_svg",
    ],
    datas=[
        *(file for package in PACKAGES for file in collect_data_files(package)),
        *copy_metadata("reguise", recursive=True),
        *(checked_models(models) if models else []),
        *((str(path), ".") for path in (ROOT / "LICENSE", ROOT / "NOTICE.md", HERE / "reguise.desktop", ICON)),
        (str(ROOT / "engine/reguise/login/client.py"), "reguise/login"),  # `login enable` installs its source.
        (f"{cv2.data.haarcascades}haarcascade_frontalface*.xml", "cv2/data"),
    ],
    runtime_hooks=[str(HERE / "bundle_start.py")],
    hooksconfig={"matplotlib": {"backends": ["Agg"]}},
    excludes=["tkinter", "torch", "pytest", "hypothesis", "mypy", "sympy"],
)
if sys.platform == "linux":
    analysis.binaries = [entry for entry in analysis.binaries if not entry[0].startswith(SYSTEM_SOUND)]

icon = bitmap_icon()
program = EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    exclude_binaries=True,
    name="reguise",
    icon=None if sys.platform == "linux" else icon,
    # One program is both the command line and the app. Windows shows its console only to a terminal that started it.
    console=True,
    hide_console="hide-early" if sys.platform == "win32" else None,
    entitlements_file=str(HERE / "entitlements.plist") if sys.platform == "darwin" else None,
)
folder = COLLECT(program, analysis.binaries, analysis.datas, name="reguise")
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Reguise.app",
        icon=icon,
        bundle_identifier="app.reguise.Reguise",
        version=version("reguise"),
        info_plist={
            "NSCameraUsageDescription": "Reguise uses the camera to enrol and verify faces. No picture is kept.",
            "NSMicrophoneUsageDescription": "Reguise uses the microphone to enrol and verify voices. No sound is kept.",
            "NSHighResolutionCapable": True,
            "LSBackgroundOnly": False,  # PyInstaller turns this on for a console program.
        },
    )
