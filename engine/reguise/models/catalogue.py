"""The pretrained files that the neural engines use. Thresholds hold only for these weights.

A new model is one more entry here, under a name and a file of its own, and its row in the stored fingerprints.
"""

import hashlib
import sys
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from reguise.errors import Cause, ModelError
from reguise.models.fingerprints import TrialInput, reproduces
from reguise.settings import models_folder

MODEL_MISSING = Cause("model-missing", "The {model} model is not installed.")
MODEL_DAMAGED = Cause(
    "model-damaged", "{path} is damaged, or is not the {model} that the thresholds were measured with."
)
MODEL_UNREADABLE = Cause("model-unreadable", "Cannot read {path}: {why}.")

_SIZE_TOLERANCE = 0.1
"""Another export of the same weights differs in size by far less than this share."""


class ModelState(StrEnum):
    OK = "ok"
    MISSING = "missing"
    DAMAGED = "damaged"


class Rewrite(StrEnum):
    """How a model's graph is made faster."""

    FACE = "face"
    FACE_IN_INTEGERS = "face-in-integers"
    DETECTOR = "detector"
    SPEAKER = "speaker"


@dataclass(frozen=True)
class Model:
    name: str
    purpose: str
    repository: str
    revision: str
    file: str
    size: int
    sha256: str
    licence: str
    rewrite: Rewrite
    trial_input: TrialInput | None = None
    """Without one, the model is known by its hash alone."""
    threads: int = 1
    """A small model's layers take less time than sharing them out."""

    @property
    def users_path(self) -> Path:
        """Where a download or an import puts it."""
        return models_folder() / self.file

    @property
    def path(self) -> Path:
        """The user's copy, or else the one that came with the installer."""
        own, carried = self.users_path, Path(sys.prefix, "models", self.file)
        return carried if not own.exists() and carried.is_file() else own

    @property
    def installed(self) -> bool:
        """Also true of a damaged file, so that using it fails, where a missing model might be done without."""
        return self.path.is_file()

    def state(self) -> ModelState:
        """Reads the whole file, and runs an export that was copied in by hand: keep it off a GUI thread."""
        try:
            self.require()
        except ModelError:
            return ModelState.DAMAGED if self.installed else ModelState.MISSING
        return ModelState.OK

    def require(self) -> Path:
        """The path of the installed file, which has just been checked."""
        self.read()
        return self.path

    def read(self) -> bytes:
        """The installed file's content, checked."""
        if not self.installed:
            raise ModelError(MODEL_MISSING(model=self.name))
        receipt = receipt_of(self.path)
        try:
            imported_as = receipt.read_bytes().strip() if receipt.exists() else None
        except OSError as error:
            raise ModelError(MODEL_UNREADABLE(path=receipt, why=error.strerror)) from error
        return self.read_from(self.path, imported_as)

    def read_from(self, path: Path, imported_as: bytes | None = None) -> bytes:
        """A file's content, if it is the pinned file or another export that computes the same."""
        try:
            plausible = abs(path.stat().st_size - self.size) <= _SIZE_TOLERANCE * self.size
            content = path.read_bytes() if plausible else b""
        except OSError as error:
            raise ModelError(MODEL_UNREADABLE(path=path, why=error.strerror)) from error
        digest = hashlib.sha256(content).hexdigest()
        if digest == self.sha256 or digest.encode() == imported_as:
            return content
        # A file of the pinned size is the pinned file with damage, which a few trial inputs might not show.
        another_export = plausible and imported_as is None and len(content) != self.size
        if another_export and self.trial_input and reproduces(self.name, self.trial_input, content):
            return content
        raise ModelError(MODEL_DAMAGED(path=path, model=self.name))


def receipt_of(path: Path) -> Path:
    """The file with the hash that an export other than the pinned one had when it was imported."""
    return path.with_name(f"{path.name}.sha256")


YUNET = Model(
    name="YuNet",
    purpose="finds faces",
    repository="opencv/face_detection_yunet",
    revision="3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
    file="face_detection_yunet_2023mar_int8bq.onnx",
    size=122_489,
    sha256="49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
    licence="MIT",
    rewrite=Rewrite.DETECTOR,
)
SFACE = Model(
    name="SFace",
    purpose="describes faces",
    repository="opencv/face_recognition_sface",
    revision="3d7082438a6e4551e840c9b2bb60b71e8da4b524",
    file="face_recognition_sface_2021dec_int8bq.onnx",
    size=10_667_852,
    sha256="fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
    licence="Apache-2.0",
    rewrite=Rewrite.FACE_IN_INTEGERS,
    trial_input=TrialInput((1, 3, 112, 112), 127.5, 127.5),
    threads=2,
)
MINIFASNET = Model(
    name="MiniFASNet",
    purpose="tells a live face from a photo",
    repository="garciafido/minifasnet-v2-anti-spoofing-onnx",
    revision="d29c87568ca9b5662da803b10f217c4db20b142b",
    file="minifasnet_v2.onnx",
    size=1_744_116,
    sha256="d7b3cd9ba8a7ceb13baa8c4720902e27ca3112eff52f926c08804af6b6eecc7b",
    licence="Apache-2.0",
    rewrite=Rewrite.FACE,
    trial_input=TrialInput((1, 3, 80, 80), 127.5, 127.5),
)
CAMPLUS = Model(
    name="CAM++",
    purpose="describes voices",
    repository="csukuangfj/speaker-embedding-models",
    revision="0743f301363dec56491a490f6d6cbc9d67f9a3bf",
    file="3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
    size=28_281_164,
    sha256="aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
    licence="Apache-2.0",
    rewrite=Rewrite.SPEAKER,
    trial_input=TrialInput((1, 200, 80), 0.0, 3.0),
    threads=2,
)
MODELS = (YUNET, SFACE, MINIFASNET, CAMPLUS)
