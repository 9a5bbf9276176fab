"""The pretrained files that the neural engines use. Thresholds hold only for these weights."""

from dataclasses import dataclass
from pathlib import Path

from reguise.errors import ModelError
from reguise.settings import models_folder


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

    @property
    def path(self) -> Path:
        return models_folder() / self.file

    @property
    def installed(self) -> bool:
        return self.path.is_file()

    def require(self) -> Path:
        if not self.installed:
            raise ModelError(
                f"The {self.name} model is not installed. "
                "Run `reguise models download`, or `reguise models import DIR`."
            )
        return self.path


YUNET = Model(
    name="YuNet",
    purpose="finds faces",
    repository="opencv/face_detection_yunet",
    revision="3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
    file="face_detection_yunet_2023mar_int8bq.onnx",
    size=122_489,
    sha256="49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
    licence="MIT",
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
)
MINIFASNET = Model(
    name="MiniFASNet",
    purpose="tells a live face from a photo",
    repository="garciafido/minifasnet-v2-anti-spoofing-onnx",
    revision="main",
    file="minifasnet_v2.onnx",
    size=1_744_116,
    sha256="d7b3cd9ba8a7ceb13baa8c4720902e27ca3112eff52f926c08804af6b6eecc7b",
    licence="Apache-2.0",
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
)
MODELS = (YUNET, SFACE, MINIFASNET, CAMPLUS)
