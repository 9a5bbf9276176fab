"""Which models are installed and whole, found without stalling a window."""

import json
import subprocess

from reguise.errors import ModelError
from reguise.models.catalogue import MODELS, Model, ModelState, receipt_of
from reguise.station.history.on_event import NO_WINDOW, own_command


def model_states() -> dict[Model, ModelState]:
    """An export that was copied in by hand is checked by running it, and loading a graph holds Python's lock.

    So if there is one, another process does the checking.
    """
    if not any(map(_must_be_run, MODELS)):
        return {model: model.state() for model in MODELS}
    command = own_command("reguise.cli", "models", "list", "--json")
    done = subprocess.run(command, input=b"", capture_output=True, creationflags=NO_WINDOW)
    if done.returncode:
        raise ModelError(f"The models could not be checked: `models list` ended with code {done.returncode}.")
    listed = json.loads(done.stdout)["models"]
    return {model: ModelState(each["state"]) for model, each in zip(MODELS, listed, strict=True)}


def _must_be_run(model: Model) -> bool:
    return model.installed and model.path.stat().st_size != model.size and not receipt_of(model.path).exists()
