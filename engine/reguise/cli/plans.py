"""What the commands that change the system share: they show their plan, and ask before they carry it out."""

from collections.abc import Callable
from pathlib import Path

import click

from reguise.cli.common import Reply, confirm, show_message
from reguise.system.plan import Plan, Write

PATH = click.Path(path_type=Path, resolve_path=True)
root_option = click.option("--root", type=PATH, default="/", help="Install under this folder, to try it out.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")


def carry_out(plan: Plan, perform: Callable[[Plan], None], done: str, dry_run: bool, yes: bool) -> Reply:
    changed = bool(plan.steps) and not dry_run
    if changed:
        plan.require_able()
    for step in plan.steps:
        in_full = dry_run and isinstance(step, Write) and not step.is_program and f":\n\n{step.text.expandtabs()}"
        show_message(f"{step}{in_full or ''}")
    if changed:
        confirm("Make these changes?", yes)
        perform(plan)
    data = {"changed": changed, "files": plan.files, "commands": plan.commands}
    return Reply(data, "Nothing was changed." if dry_run else done)
