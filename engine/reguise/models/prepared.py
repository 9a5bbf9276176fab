"""The pretrained models in the faster form that rewriting gives them, kept in a cache between runs.

A cached graph is made only from a model that passed its check. It is stored behind a SHA-256 over its own name, the
model's hash and itself, so damage to either file shows before each use. A hash does not stop someone who can write the
cache, so a cache that is not private to this account is neither read nor written.
"""

import hashlib
import logging
import os
import stat
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import platformdirs

from reguise.errors import CannotWrite, ModelError
from reguise.files import make_private_folder, replacing
from reguise.models.catalogue import Model, Rewrite
from reguise.models.fingerprints import INTEGER_TOLERANCE, TOLERANCE, reproduces
from reguise.models.runtime import Network, optimised, target

REVISION = 4
"""Raise this with any change to `rewriting` or `speaker_rewriting`."""
_IN_INTEGERS = (Rewrite.FACE_IN_INTEGERS, Rewrite.SPEAKER)
_SEAL_BYTES = hashlib.sha256().digest_size

log = logging.getLogger(__name__)


def cache_folder() -> Path:
    chosen = os.environ.get("REGUISE_CACHE")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("reguise", False)


def prepared(model: Model) -> Network:
    key = hashlib.sha256(f"{model.sha256} {model.rewrite} {REVISION} {target()}".encode()).hexdigest()
    kept = cache_folder() / f"{key}.graph"
    with suppress(OSError, ModelError):
        if graph := _cached(model, kept):
            return Network(model.path, model.threads, graph, ready=True)
    content = model.read()
    graph = _fastest_form(model, content)
    network = Network(model.path, model.threads, graph, ready=True)
    with suppress(CannotWrite, OSError):  # Without a cache, each start is only slower.
        make_private_folder(kept.parent)
        if _is_private(kept.parent.stat()):
            with replacing(kept) as draft:
                draft.write_bytes(_seal(kept, hashlib.sha256(content).digest(), graph) + graph)
    return network


def _cached(model: Model, kept: Path) -> bytes | None:
    if not (_is_private(kept.parent.stat()) and kept.is_file()):
        return None
    # Unbuffered, or the graph would be copied once more.
    with kept.open("rb", buffering=0) as file, model.path.open("rb") as source:
        if not _is_private(os.fstat(file.fileno())):
            return None
        seal, graph = file.read(_SEAL_BYTES), file.readall()
        if seal == _seal(kept, hashlib.file_digest(source, "sha256").digest(), graph):
            return graph
    log.warning("The cached %s is damaged, or was made from another file.", model.name)
    return None


def _seal(kept: Path, model_digest: bytes, graph: bytes) -> bytes:
    seal = hashlib.sha256(kept.name.encode() + model_digest)
    seal.update(graph)
    return seal.digest()


def _is_private(status: os.stat_result) -> bool:
    """Windows has no such bits. Its cache is inside the user's profile."""
    if sys.platform == "win32":
        return True
    return status.st_uid in (0, os.geteuid()) and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _fastest_form(model: Model, content: bytes) -> bytes:
    """The rewritten graph, if it gives the stored outputs. Rewriting may misread an export that it has not met."""
    if model.trial_input is None:  # Only the pinned file is accepted for such a model.
        return optimised(model.path, _rewritten(model, content, integers=False))
    rounds, check = model.rewrite in _IN_INTEGERS, partial(reproduces, model.name, model.trial_input)
    with suppress(ModelError, LookupError, ValueError, TypeError):
        graph = optimised(model.path, _rewritten(model, content, integers=rounds))
        # Rounding would hide a small mistake, so the same rewrite is tried without it too.
        if check(graph, INTEGER_TOLERANCE if rounds else TOLERANCE, ready=True) and (
            not rounds or check(_rewritten(model, content, integers=False))
        ):
            return graph
    log.warning("%s gives other outputs when it is rewritten, so it runs as it is, more slowly.", model.name)
    return optimised(model.path, content)


def _rewritten(model: Model, content: bytes, *, integers: bool) -> bytes:
    from reguise.models import rewriting, speaker_rewriting

    rewritten = speaker_rewriting.rewritten if model.rewrite is Rewrite.SPEAKER else rewriting.rewritten
    return rewritten(model, content, integers=integers)
