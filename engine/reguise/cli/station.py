"""`reguise init`, `recover`, `config`, `passphrase`, `doctor` and `demo`."""

import dataclasses

import click

from reguise.cli.backup import choose_backup_folder
from reguise.cli.common import Reply, ask_secret, replies, show_message, table
from reguise.cli.opening import keys_option, made, make_station, open_station, shown_once
from reguise.cli.wording import worded
from reguise.errors import StationError, UsageError
from reguise.logs import log_file
from reguise.settings import SETTINGS


@click.command()
@keys_option
@replies
def init(keys: str | None) -> Reply:
    """Make a station, in REGUISE_HOME or your user folder."""
    station = make_station(keys)
    recovery = {"recovery_passphrase": station.recovery_passphrase} if station.recovery_passphrase else {}
    data = {"folder": str(station.folder), "keys": station.vault.name, **recovery}
    return Reply({**data, "warnings": list(filter(None, [station.store.vault.warning()]))}, made(station))


@click.command()
@click.option(
    "--bring-back", is_flag=True, help="Accept an earlier copy of the folder, with whoever was revoked since."
)
@click.option("--new-passphrase", is_flag=True, help="Replace the recovery passphrase of a station that opens.")
@click.option("--owner-password", is_flag=True, help="Ask for the TPM's owner password too.")
@click.option("--moved", is_flag=True, help="Say that the station's folder was moved here, and is not a copy.")
@replies
def recover(bring_back: bool, new_passphrase: bool, owner_password: bool, moved: bool) -> Reply:
    """Seal the keys to this machine's TPM, with the recovery passphrase."""
    from reguise.station.upkeep import recovery

    if moved:
        station = open_station()
        station.confirm_move()
        return Reply({"folder": str(station.folder)}, f"The station now lives in {station.folder}.")
    if new_passphrase:
        new = recovery.new_recovery_passphrase(open_station())
        return Reply({"recovery_passphrase": new}, f"The old passphrase no longer opens the station. {shown_once(new)}")
    typed = ask_secret("The recovery passphrase")
    owner = ask_secret("The TPM's owner password") if owner_password else None
    station = recovery.recover(typed, bring_back=bring_back, owner_password=owner)
    warning = worded(*filter(None, [station.store.vault.warning()]))
    text = f"The keys are sealed to this TPM, and the station opens again. {warning}".strip()
    return Reply({"folder": str(station.folder)}, text)


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("key", required=False)
@click.argument("value", required=False)
@click.option("--reset", is_flag=True, help="Put every setting back to its default.")
@replies
def config(key: str | None, value: str | None, reset: bool) -> Reply:
    """Show the settings, show one, or change one."""
    if reset and key:
        raise UsageError("--reset is for all the settings. Give no key with it.")
    station = open_station()
    if reset:
        station.reset_config()
    if value is not None and str(key).replace("_", "-") == "backup-folder":
        return choose_backup_folder(station, value)
    settings = station.settings() if key is None or value is None else station.config(key, value)
    checks = {"kiosk-command": settings.command_obstacle, "kiosk-logo": settings.logo_obstacle}
    if value is not None and (check := checks.get(str(key).replace("_", "-"))) and (obstacle := check()):
        show_message(str(obstacle))
    if key is not None:
        text = settings.text(key)
        return Reply({key: getattr(settings, key.replace("-", "_"))}, text if value is None else f"{key} = {text}")
    rows = [(name, settings.text(name), field.metadata["meaning"]) for name, field in SETTINGS.items()]
    data = {name: getattr(settings, field.name) for name, field in SETTINGS.items()}
    return Reply(data, table(("Setting", "Value", "Meaning"), rows))


@click.command()
@replies
def passphrase() -> Reply:
    """Set or reset the operator passphrase. It guards the window and the kiosk."""
    station = open_station()
    station.set_operator_passphrase(ask_secret("A new operator passphrase", new=True))
    return Reply({"operator_passphrase": "set"}, "The operator passphrase is set.")


@click.command()
@replies
def doctor() -> Reply:
    """Say what works here, what does not, and what would mend it."""
    from reguise.station.upkeep.doctor import Health, examine

    checks = list(examine(open_station))
    broken = any(check.health is Health.BROKEN for check in checks)
    rows = [(check.subject, check.health, worded(*check.causes) or check.detail) for check in checks]
    data = [
        {"subject": subject, "health": health, "detail": detail, "cause": next((c.code for c in check.causes), None)}
        for check, (subject, health, detail) in zip(checks, rows, strict=True)
    ]
    return Reply(
        {"ok": not broken, "checks": data, "log": log_file()},
        f"{table(('Check', 'State', 'Detail'), rows)}\nThe diagnostic log is {log_file()}.",
        StationError.exit_code if broken else 0,
    )


@click.command()
@replies
def demo() -> Reply:
    """Run the whole life cycle on sample media. Nothing is kept."""
    from reguise.station.upkeep.demo import run_demo

    steps = list(run_demo())
    ok = all(step.as_expected for step in steps)
    rows = [(step.modality, step.step, step.result + ("" if step.as_expected else "  UNEXPECTED")) for step in steps]
    ending = "The faces are from the ORL database and the voices are synthetic. Nothing was kept."
    return Reply(
        {"ok": ok, "steps": list(map(dataclasses.asdict, steps))},
        f"{table(('', 'Step', 'Result'), rows)}\n\n{ending}",
        0 if ok else StationError.exit_code,
    )
