"""Two sheets that an operator keeps on paper: a member's consent, and how to get the station back."""

from __future__ import annotations

from typing import TYPE_CHECKING

from reguise.plurals import counted
from reguise.station.documents import Blanks, Block, Code, Document, Facts, Heading, byline
from reguise.station.history.dossier import NOT_HELD, TEMPLATE_EXPLAINED
from reguise.storage.vault import PASSPHRASE_VAULT, TPM_VAULT

if TYPE_CHECKING:
    from reguise.settings import Settings
    from reguise.station.facade import Station
    from reguise.station.members.people import Person

LEARNING = "When you sign in, your template may be updated, so that it keeps up with how you look and sound."


def consent_form(settings: Settings, person: Person | None = None) -> Document:
    """Without a person, the name and the number are left to be written in."""
    known = [("Name", person.name), *([("Member number", person.number)] if person.number else [])] if person else []
    return Document(
        "Consent to sign in by face or voice",
        byline(settings.kiosk_name),
        [
            "We would like to recognise you by your face or your voice when you sign in. The choice is yours: "
            "you can use your member number and a PIN instead.",
            Heading("What is kept"),
            f"{NOT_HELD} {TEMPLATE_EXPLAINED}",
            "Your name, your member number and your template are kept until we remove you. "
            f"The record of each visit is kept for {counted(settings.activity_days, 'day')}. "
            "The check happens on our own machine, and your template is sent nowhere but to our backups.",
            *([LEARNING] if settings.learn else []),
            *filter(None, [settings.kiosk_notice]),
            Heading("Changing your mind"),
            "At any time you may ask to see everything that is held about you, or to have it deleted.",
            Heading("Your choice"),
            "☐ I agree to be recognised by my face.",
            "☐ I agree to be recognised by my voice.",
            "☐ Neither. I will use my member number and a PIN.",
            *([Facts(known)] if known else []),
            Blanks([*([] if known else ["Name", "Member number"]), "Signature", "Date", "Parent, for a child"]),
        ],
    )


def recovery_sheet(station: Station, recovery_passphrase: str | None = None) -> Document:
    """The station keeps no passphrase, so each is left to be written in, unless it has just been made."""
    opening: list[Block] = ["Unlock the system's keyring, by logging in to the account that set the station up."]
    if station.vault is TPM_VAULT:
        opening = [
            "After a firmware update, or on another machine, the chip will not open it. Start Reguise, choose "
            "“Use the recovery passphrase”, and type this:",
            Code(recovery_passphrase) if recovery_passphrase else Blanks(["Recovery passphrase"]),
        ]
    elif station.vault is PASSPHRASE_VAULT:
        opening = ["Type the vault's passphrase. Nobody can reset it.", Blanks(["Vault passphrase"])]
    settings = station.settings()
    where: list[Block] = [Facts([("Backups are in", settings.backup_folder)]), Blanks(["Their passphrase"])]
    return Document(
        "Recovery sheet",
        byline(settings.kiosk_name),
        [
            "Whoever has this sheet can open the station or its backups. Lock it up, away from the machine.",
            Facts([("The station is in", str(station.folder)), ("Its keys are in", station.vault.place)]),
            Heading("If the station does not open"),
            *opening,
            Heading("If the machine is lost or broken"),
            "Install Reguise on another machine, choose “Restore a backup”, and pick the newest backup.",
            *(where if settings.backup_folder else [Blanks(["Backups are in", "Their passphrase"])]),
            Heading("If the operator passphrase is forgotten"),
            "Open a terminal in the account that runs the station, and choose a new one with:",
            Code("reguise passphrase"),
        ],
    )
