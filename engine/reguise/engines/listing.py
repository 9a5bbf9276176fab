"""What is known of an engine without loading it."""

from dataclasses import dataclass
from enum import StrEnum

from reguise.models.catalogue import Model


class Modality(StrEnum):
    FACE = "face"
    VOICE = "voice"


@dataclass(frozen=True)
class Listing:
    """One version of one engine. Templates depend on its features, so those never change once it is released."""

    name: str
    version: int
    title: str
    """What the window calls it."""
    builder: str
    """The `module:callable` in `face.engines` or `voice.engines` that makes it from this listing and its models."""
    models: tuple[Model, ...] = ()
    needs_pin: bool = False
    """Whether it is too weak alone: enrolment leads to a PIN, and the kiosk admits nobody without one."""
    teaching: bool = False
    """Whether it is a paper's method, which is there to learn from and is never a default."""

    @property
    def modality(self) -> Modality:
        return Modality(self.name.partition("-")[0])

    @property
    def stem(self) -> str:
        """The name of its parameter and threshold files, without the ending."""
        return f"{self.name}-{self.version}"

    @property
    def installed(self) -> bool:
        return all(model.installed for model in self.models)
