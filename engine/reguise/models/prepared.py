"""The pretrained models in the faster form that rewriting gives them, kept in the user's cache between runs."""

import hashlib
from contextlib import suppress
from pathlib import Path

import platformdirs

from reguise.errors import CannotWrite, ModelError
from reguise.files import make_private_folder, replacing
from reguise.models.catalogue import CAMPLUS, Model
from reguise.models.runtime import Network, damaged

REVISION = 1
"""Raise this with any change to `rewriting` or `speaker_rewriting`."""


def prepared(model: Model, threads: int = 1) -> Network:
    """One thread suits a face model: its layers are too small to share out, and callers run several at once."""
    path = model.require()
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}.") from error
    kept = platformdirs.user_cache_path("reguise", False) / f"{hashlib.sha256(content).hexdigest()}-{REVISION}.onnx"
    with suppress(ModelError):
        return Network(kept, threads)
    content = _rewritten(model, path, content)
    with suppress(CannotWrite):  # Without a cache, each start is only slower.
        make_private_folder(kept.parent)
        with replacing(kept) as draft:
            draft.write_bytes(content)
    return Network(path, threads, content)


def _rewritten(model: Model, path: Path, content: bytes) -> bytes:
    from google.protobuf.message import DecodeError

    from reguise.models import rewriting, speaker_rewriting

    try:
        rewritten = speaker_rewriting.rewritten if model is CAMPLUS else rewriting.rewritten
        return rewritten(model, content)
    except (DecodeError, IndexError) as error:  # An empty file reads as a model with no input.
        raise damaged(path) from error
