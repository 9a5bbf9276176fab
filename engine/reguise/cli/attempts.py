"""`reguise verify` and `reguise identify`."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING

import click

from reguise.cli.capturing import current_pin, files_argument, modality_options, pin_option, required_factor, sources_of
from reguise.cli.common import Reply, replies, show_message
from reguise.cli.opening import open_station
from reguise.cli.wording import advised

if TYPE_CHECKING:
    from reguise import Attempt


@click.command()
@click.argument("who")
@files_argument
@modality_options
@pin_option
@replies
def verify(who: str, files: tuple[str, ...], face: bool, voice: bool, with_pin: bool) -> Reply:
    """Check a face or a voice against WHO, from files or else live."""
    factor, station = required_factor(face, voice, with_pin, files), open_station()
    pin = current_pin(lambda: station.person(who), factor, with_pin)
    return _reply(station.verify(who, factor, sources_of(files, factor), pin=pin), factor)


@click.command()
@files_argument
@modality_options
@replies
def identify(files: tuple[str, ...], face: bool, voice: bool) -> Reply:
    """Find whose face this is, among those enrolled without a PIN."""
    factor = required_factor(face or not voice, voice, False, files)
    return _reply(open_station().identify(factor, sources_of(files, factor)), factor)


def _reply(attempt: Attempt, factor: str) -> Reply:
    reason = attempt.reason and advised(attempt.reason, attempt.cause)
    text = f"{attempt.outcome}: {reason or attempt.name}"
    if attempt.score is not None:
        text += f" (score {attempt.score:.3f}, threshold {attempt.threshold:.3f}, {attempt.engine})"
    if attempt.upgradable:
        show_message(
            f"{attempt.engine} has a better version. To move to it, run `reguise enroll WHO --{factor} --upgrade`."
        )
    return Reply({**dataclasses.asdict(attempt), "reason": reason}, text, attempt.outcome.exit_code)
