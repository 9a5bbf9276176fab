"""`reguise consent-form` and `reguise recovery-sheet`."""

from pathlib import Path

import click

from reguise.cli.common import Reply, document_reply, replies, save_option
from reguise.cli.opening import open_station


@click.command("consent-form")
@click.argument("who", required=False)
@save_option
@replies
def consent_form(who: str | None, save: Path | None) -> Reply:
    """Give a consent form to sign. With WHO, their name is filled in."""
    from reguise.station.upkeep import forms

    station = open_station()
    return document_reply(forms.consent_form(station.settings(), station.show(who).person if who else None), save)


@click.command("recovery-sheet")
@click.option("--new-passphrase", is_flag=True, help="Replace a TPM's recovery passphrase, and put it on the sheet.")
@save_option
@replies
def recovery_sheet(new_passphrase: bool, save: Path | None) -> Reply:
    """Give a sheet that says how to get this station back."""
    from reguise.station.upkeep import forms, recovery

    station = open_station()
    reply = document_reply(forms.recovery_sheet(station), save)  # A file that cannot be written fails here, in time.
    if new_passphrase:
        return document_reply(forms.recovery_sheet(station, recovery.new_recovery_passphrase(station)), save)
    return reply
