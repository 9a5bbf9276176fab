"""Our own trained files, each checked before use: damaged weights can make strangers match.

Beside each file is `FILE.sha256`, which the recipe that makes the file writes with `record`.
"""

import hashlib
import io

import numpy as np

from reguise.arrays import Array
from reguise.errors import Cause, ModelError
from reguise.models.runtime import Network
from reguise_resources import PARAMETERS

DAMAGED_PARAMETERS = Cause("damaged-parameters", "{file} is damaged or missing. Install Reguise again.")
_ENDINGS = (".sha256", ".onnx", ".npy", ".npz")


def read(file: str) -> bytes:
    try:
        content, recorded = (PARAMETERS / file).read_bytes(), (PARAMETERS / f"{file}.sha256").read_bytes()
    except OSError as error:
        raise ModelError(DAMAGED_PARAMETERS(file=file)) from error
    if hashlib.sha256(content).hexdigest().encode() != recorded.strip():
        raise ModelError(DAMAGED_PARAMETERS(file=file))
    return content


def check_all() -> int:
    """Raise at the first file that is damaged, or missing though its hash is there. Returns the number of files."""
    files = {path.name.removesuffix(".sha256") for path in PARAMETERS.iterdir() if path.suffix in _ENDINGS}
    for file in sorted(files):
        read(file)
    return len(files)


def network(file: str, threads: int = 1) -> Network:
    return Network(PARAMETERS / file, threads, read(file))


def array(file: str) -> Array:
    return np.asarray(np.load(io.BytesIO(read(file))), np.float64)


def arrays(file: str) -> dict[str, Array]:
    with np.load(io.BytesIO(read(file))) as stored:
        return {label: stored[label].astype(np.float64) for label in stored}


def record(file: str) -> None:
    digest = hashlib.sha256((PARAMETERS / file).read_bytes()).hexdigest()
    (PARAMETERS / f"{file}.sha256").write_text(f"{digest}\n", encoding="ascii")
