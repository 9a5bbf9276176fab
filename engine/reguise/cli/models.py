"""`reguise models`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from reguise.cli.common import Reply, progress, replies, table
from reguise.cli.wording import worded
from reguise.errors import ModelError
from reguise.models.catalogue import MODELS, ModelState
from reguise.settings import models_folder

if TYPE_CHECKING:
    from reguise.models.install import Installed

_LISTED = ("name", "purpose", "repository", "revision", "file", "size", "sha256", "licence")
_INSTALLED = {ModelState.OK: "yes", ModelState.MISSING: "no", ModelState.DAMAGED: "damaged"}


@click.group()
def models() -> None:
    """List, download or import the neural engines' models."""


@models.command("list")
@replies
def list_models() -> Reply:
    """Show which models are installed, and where each comes from."""
    states = {model: model.state() for model in MODELS}
    rows = [
        (m.name, _INSTALLED[state], f"{m.size / 1e6:.1f}", m.licence, f"{m.repository}: {m.file}")
        for m, state in states.items()
    ]
    listed = [
        {**{key: getattr(model, key) for key in _LISTED}, "installed": state is ModelState.OK, "state": state}
        for model, state in states.items()
    ]
    return Reply(
        {"folder": str(models_folder()), "models": listed},
        f"{table(('Model', 'Installed', 'MB', 'Licence', 'On huggingface.co'), rows)}\nFolder: {models_folder()}",
    )


@models.command()
@replies
def download() -> Reply:
    """Fetch missing or damaged models from huggingface.co. No other command uses the network."""
    from reguise.models import install

    with progress("Models") as advance:
        done = install.download_missing(advance)
    if not done.models and not done.problems:
        return Reply({"installed": []}, "Every model is installed.")
    if not done.models:
        raise ModelError(done.problems[0])
    return _report(done)


@models.command("import")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@replies
def import_models(folder: Path) -> Reply:
    """Install the models that DIR holds, once each is checked."""
    from reguise.models import install

    return _report(install.import_folder(folder))


def _report(done: "Installed") -> Reply:
    names, problems = [model.name for model in done.models], list(map(worded, done.problems))
    missing = [model.name for model in MODELS if model.state() is not ModelState.OK]
    lines = [f"Installed {', '.join(names)}.", *problems]
    if missing:
        lines.append(f"Still missing: {', '.join(missing)}.")
    data = {"installed": names, "missing": missing, "problems": problems}
    return Reply(data, "\n".join(lines), ModelError.exit_code if problems else 0)
