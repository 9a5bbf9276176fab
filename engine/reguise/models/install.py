"""Getting the models, from the hub or a folder. `download` is the only code in Reguise that uses the network."""

import hashlib
import http.client
import logging
import math
import os
import re
import ssl
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from pathlib import Path
from urllib.error import HTTPError

from reguise.errors import CannotWrite, Cause, ModelError, UnreadableInput
from reguise.files import make_private_folder, replacing, writing
from reguise.models.catalogue import MODELS, Model, ModelState, receipt_of

HUB = "https://huggingface.co"
TIMEOUT_SECONDS = 30
TRIES = 4
LONGEST_WAIT_SECONDS = 310
"""A server that asks for more is not waited for. The hub counts requests over five minutes."""
_CHUNK_BYTES = 1 << 16
_WAIT_STEP_SECONDS = 0.25

DOWNLOAD_FAILED = Cause("download-failed", "{model} cannot be downloaded from {hub} ({why}).{firewall}")
_FIREWALL = " A firewall must let huggingface.co and *.hf.co through."
DOWNLOAD_WRONG = Cause("download-wrong", "The download of {model} was cut off or is not the right file. Try again.")
NOT_A_FOLDER = Cause("not-a-folder", "{path} is not a folder.")
NO_MODELS_FOUND = Cause("no-models-found", "{path} holds none of the models.")

Progress = Callable[[float], None]
"""Is given the share that is done, also during a wait, and may raise `Cancelled`."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Installed:
    models: list[Model] = field(default_factory=list)
    problems: list[Cause] = field(default_factory=list)
    """One for each download that failed, or each file that has a model's name but not its weights."""


def download_missing(progress: Progress) -> Installed:
    """Download each model that is missing or damaged. One that fails does not stop the others."""
    wanted = [model for model in MODELS if model.state() is not ModelState.OK]
    result, done, total = Installed(), 0, sum(model.size for model in wanted)

    def advance(share: float) -> None:
        progress((done + share * model.size) / total)

    for model in wanted:
        try:
            download(model, advance)
        except (ModelError, CannotWrite) as error:
            log.warning("%s was not downloaded: %s", model.name, error.cause.code)
            result.problems.append(error.cause)
        else:
            result.models.append(model)
        done += model.size
    return result


def download(model: Model, progress: Progress) -> None:
    """Install a model from the hub, or from the mirror in HF_ENDPOINT."""
    make_private_folder(model.users_path.parent)
    content = bytearray()
    for chunk in _fetch(model, lambda: progress(0)):
        content += chunk
        if len(content) > model.size:
            break
        progress(len(content) / model.size)
    if hashlib.sha256(content).hexdigest() != model.sha256:
        raise ModelError(DOWNLOAD_WRONG(model=model.name))
    _install(model, bytes(content))


def import_folder(folder: Path) -> Installed:
    """Install each model that a folder or its subfolders hold, under any name that ends in .onnx."""
    if not folder.is_dir():
        raise UnreadableInput(NOT_A_FOLDER(path=folder))
    files = sorted(path for path in folder.rglob("*.[oO][nN][nN][xX]") if path.is_file())
    result = Installed()
    for model in MODELS:
        problems = []
        for path in files:
            try:
                # Importing the models' own folder must not vouch for a file that has changed since its receipt.
                content = model.read() if path.resolve() == model.path.resolve() else model.read_from(path)
            except ModelError as error:
                problems += [error.cause] if path.name == model.file else []
            else:
                _install(model, content)
                result.models.append(model)
                break
        else:
            result.problems.extend(problems)
    if not result.models:
        raise ModelError(result.problems[0] if result.problems else NO_MODELS_FOUND(path=folder))
    return result


def _install(model: Model, content: bytes) -> None:
    make_private_folder(model.users_path.parent)
    receipt = receipt_of(model.users_path)
    with replacing(model.users_path) as draft:
        draft.write_bytes(content)
    if (digest := hashlib.sha256(content).hexdigest()) == model.sha256:
        with writing(receipt):
            receipt.unlink(missing_ok=True)
    else:
        with replacing(receipt) as draft:
            draft.write_text(f"{digest}\n", encoding="ascii")


def _fetch(model: Model, waiting: Callable[[], None]) -> Iterator[bytes]:
    hub = (os.environ.get("HF_ENDPOINT") or HUB).rstrip("/")
    try:
        with _open(f"{hub}/{model.repository}/resolve/{model.revision}/{model.file}", waiting) as response:
            yield from iter(lambda: response.read(_CHUNK_BYTES), b"")
    except (OSError, ValueError, http.client.HTTPException) as error:
        why, firewall = getattr(error, "reason", error), _FIREWALL if hub == HUB else ""
        raise ModelError(DOWNLOAD_FAILED(model=model.name, hub=hub, why=why, firewall=firewall)) from error


def _open(url: str, waiting: Callable[[], None]) -> http.client.HTTPResponse:
    import tenacity
    import truststore

    def wait(state: tenacity.RetryCallState) -> float:
        asked = _seconds_asked(state.outcome.exception()) if state.outcome else None
        return tenacity.wait_exponential()(state) if asked is None else asked

    def sleep(seconds: float) -> None:
        for _ in range(math.ceil(seconds / _WAIT_STEP_SECONDS)):
            waiting()
            time.sleep(_WAIT_STEP_SECONDS)

    retrying = tenacity.Retrying(
        sleep, tenacity.stop_after_attempt(TRIES), wait, tenacity.retry_if_exception(_is_worth_retrying), reraise=True
    )
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # The system's own roots, a firewall's among them.
    response: http.client.HTTPResponse = retrying(urllib.request.urlopen, url, timeout=TIMEOUT_SECONDS, context=context)
    return response


def _is_worth_retrying(error: BaseException) -> bool:
    if not isinstance(error, HTTPError):
        return False
    error.close()
    busy = error.code == HTTPStatus.TOO_MANY_REQUESTS or error.code >= HTTPStatus.INTERNAL_SERVER_ERROR
    return busy and (_seconds_asked(error) or 0) <= LONGEST_WAIT_SECONDS


def _seconds_asked(error: BaseException | None) -> float | None:
    """Retry-After holds seconds or a date. The hub says it in RateLimit instead, as in `"resolvers";r=0;t=55`."""
    if not isinstance(error, HTTPError):
        return None
    asked, limit = error.headers.get("Retry-After", ""), re.search(r"\bt=(\d+)", error.headers.get("RateLimit", ""))
    with suppress(ValueError):
        return int(asked)
    with suppress(ValueError):
        return parsedate_to_datetime(asked).timestamp() - time.time()
    return int(limit[1]) + 1 if limit and error.code == HTTPStatus.TOO_MANY_REQUESTS else None
