"""Getting the models, from the hub or a folder. `download` is the only code in Reguise that uses the network."""

import hashlib
import http.client
import os
import shutil
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from reguise.errors import ModelError, UnreadableInput
from reguise.files import make_private_folder, replacing
from reguise.models.catalogue import MODELS, Model

HUB = "https://huggingface.co"
TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 1 << 16
_SIZE_TOLERANCE = 0.1
"""Another export of the same weights differs in size by far less than this share."""


@dataclass(frozen=True)
class Imported:
    models: list[Model]
    refusals: list[str]
    """A sentence for each file that has a model's name but not its weights."""


def download(model: Model, progress: Callable[[float], None]) -> None:
    """Install a model from the hub, or from the mirror in HF_ENDPOINT. `progress` may raise `Cancelled`."""
    make_private_folder(model.path.parent)
    with replacing(model.path) as draft:
        with draft.open("wb") as file:
            for chunk in _fetch(model):
                file.write(chunk)
                if file.tell() > model.size:
                    break
                progress(file.tell() / model.size)
        if not _has_pinned_hash(model, draft):
            raise ModelError(f"The download of {model.name} was cut off or is not the right file. Try again.")


def import_folder(folder: Path) -> Imported:
    """Install each model that a folder or its subfolders hold, under any name that ends in .onnx."""
    if not folder.is_dir():
        raise UnreadableInput(f"{folder} is not a folder.")
    files = sorted(path for path in folder.rglob("*.[oO][nN][nN][xX]") if path.is_file())
    imported = Imported([], [])
    for model in MODELS:
        if source := next((path for path in files if is_genuine(model, path)), None):
            make_private_folder(model.path.parent)
            with replacing(model.path) as draft:
                shutil.copyfile(source, draft)
            imported.models.append(model)
        else:
            imported.refusals.extend(_refusal(model, path) for path in files if path.name == model.file)
    if not imported.models:
        wanted = f"{folder} holds none of the models. `reguise models list` names their files."
        raise ModelError(" ".join(imported.refusals) or wanted)
    return imported


def require_genuine(model: Model, path: Path) -> None:
    if not is_genuine(model, path):
        raise ModelError(f"{_refusal(model, path)} Run `reguise models download`.")


def is_genuine(model: Model, path: Path) -> bool:
    """Whether a file is the pinned one, or another export that computes the same."""
    with suppress(OSError):
        if abs(path.stat().st_size - model.size) <= _SIZE_TOLERANCE * model.size:
            if _has_pinned_hash(model, path):
                return True
            from reguise.models.fingerprints import reproduces

            return reproduces(model, path)
    return False


def _refusal(model: Model, path: Path) -> str:
    return f"{path} is damaged, or is not the {model.name} that the thresholds were measured with."


def _has_pinned_hash(model: Model, path: Path) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == model.sha256


def _fetch(model: Model) -> Iterator[bytes]:
    hub = (os.environ.get("HF_ENDPOINT") or HUB).rstrip("/")
    url = f"{hub}/{model.repository}/resolve/{model.revision}/{model.file}"
    try:
        with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            yield from iter(lambda: response.read(_CHUNK_BYTES), b"")
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise ModelError(
            f"{model.name} cannot be downloaded from {hub} ({getattr(error, 'reason', error)}). "
            "Fetch the files that `reguise models list` names on another machine, and run `reguise models import DIR`."
        ) from error
