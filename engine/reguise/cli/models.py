"""`reguise models`."""

from pathlib import Path

import click

from reguise.cli.common import Reply, progress, replies, table
from reguise.errors import ModelError
from reguise.models.catalogue import MODELS
from reguise.settings import models_folder


@click.group()
def models() -> None:
    """List, download or import the neural engines' models."""


@models.command("list")
@replies
def list_models() -> Reply:
    """Show which models are installed, and where each comes from."""
    rows = [
        (m.name, "yes" if m.installed else "no", f"{m.size / 1e6:.1f}", m.licence, f"{m.repository}: {m.file}")
        for m in MODELS
    ]
    return Reply(
        {"folder": str(models_folder()), "models": [{**vars(m), "installed": m.installed} for m in MODELS]},
        f"{table(('Model', 'Installed', 'MB', 'Licence', 'On huggingface.co'), rows)}\nFolder: {models_folder()}",
    )


@models.command()
@replies
def download() -> Reply:
    """Fetch the missing models from huggingface.co. No other command uses the network."""
    from reguise.models import install

    wanted = [model for model in MODELS if not install.is_genuine(model, model.path)]
    for model in wanted:
        with progress(f"{model.name:<10}") as advance:
            install.download(model, advance)
    names = [model.name for model in wanted]
    return Reply({"installed": names}, f"Installed {', '.join(names)}." if names else "Every model is installed.")


@models.command("import")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@replies
def import_models(folder: Path) -> Reply:
    """Install the models that DIR holds, once each is checked."""
    from reguise.models import install

    done = install.import_folder(folder)
    names, missing = [model.name for model in done.models], [model.name for model in MODELS if not model.installed]
    lines = [
        f"Installed {', '.join(names)}.",
        *done.refusals,
        *[f"Still missing: {', '.join(missing)}."] * bool(missing),
    ]
    data = {"installed": names, "missing": missing, "problems": done.refusals}
    return Reply(data, "\n".join(lines), ModelError.exit_code if done.refusals else 0)
