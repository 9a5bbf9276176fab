"""The sample people that come with Reguise, for trying it with no camera or microphone."""

from dataclasses import dataclass
from pathlib import Path

from reguise.engines.catalogue import Modality
from reguise_resources import SAMPLE_FACES, SAMPLE_VOICES

ENROLLED_FILES = 5


@dataclass(frozen=True)
class SamplePerson:
    name: str
    enrolment: list[Path]
    probes: list[Path]


def sample_people(modality: Modality) -> list[SamplePerson]:
    root = SAMPLE_FACES if modality is Modality.FACE else SAMPLE_VOICES
    folders = {folder.name: sorted(folder.iterdir()) for folder in sorted(root.iterdir()) if folder.is_dir()}
    return [
        SamplePerson(f"Sample {name.title()}", files[:ENROLLED_FILES], files[ENROLLED_FILES:])
        for name, files in folders.items()
    ]
