"""Prints what every kind of attempt does, with seeded keys, prompts and clock, so that two commits can be compared.

    python scripts/traces.py [ENGINE-VERSION...] > before.txt

Each line has an engine version, an entry point and a visitor, then the result, the counts of failures and the events.
A change that should decide nothing differently must print the same lines.
"""

import itertools
import random
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from reguise import Attempt, Guidance, Live, ReguiseError, Station
from reguise.engines import catalogue
from reguise.engines.base import Reference
from reguise.engines.listing import Listing
from reguise.station.attempts import running
from reguise.station.history.activity import Action
from support.faces import photos
from support.heads import Visitor, head, printed
from support.speakers import answering
from support.voices import said

PIN, NEW_PIN, PASSPHRASE = "482913", "730518", "a long passphrase"
VISITORS = ("owner", "stranger", "near miss", "spoof", "cancel", "lockout", "revoke", "suspended")
PEOPLE = {"face": ("s10", "s12"), "voice": ("cori", "john")}
"""The owner and the stranger."""


def recorded(modality: str, who: str) -> list:
    return photos(who) if modality == "face" else [said(who, number) for number in range(1, 9)]


@dataclass
class Scene:
    station: Station
    modality: str
    pin: str | None
    files: list
    live: Live

    def kiosk(self, name: str, new_pins: dict | None = None) -> Attempt:
        kiosk = self.station.kiosk()
        return kiosk.attempt(kiosk.plan(name), {self.modality: self.pin or ""}, lambda _: self.live, new_pins)


FROM_FILES: dict[str, Callable[[Scene], object]] = {
    "verify": lambda s: s.station.verify("Ada", s.modality, s.files[-1], pin=s.pin),
    "identify": lambda s: s.station.identify(s.modality, s.files[-1]),
    "pin": lambda s: s.station.change_pin("Ada", s.modality, s.files[-1], pin=s.pin, new_pin=NEW_PIN),
    "add": lambda s: s.station.add_look("Ada", s.modality, s.files, pin=s.pin),
    "vouched add": lambda s: (
        s.station.unlock("Ada"),
        vouch(s),
        s.station.add_look("Ada", s.modality, s.files, pin=s.pin),
    )[-1],
    "upgrade": lambda s: s.station.upgrade("Ada", s.modality, s.files, pin=s.pin),
}
LIVE: dict[str, Callable[[Scene], object]] = {
    "live verify": lambda s: s.station.verify("Ada", s.modality, s.live, pin=s.pin),
    "live pin": lambda s: s.station.change_pin("Ada", s.modality, s.live, pin=s.pin, new_pin=NEW_PIN),
    "kiosk": lambda s: s.kiosk("Ada", {s.modality: NEW_PIN} if s.pin else None),
    "decoy": lambda s: s.kiosk("Nobody"),
    "walk-up": lambda s: s.station.kiosk().walk_up(s.live) if s.modality == "face" else None,
    "login": lambda s: running.verify(s.station.store, "Ada", s.modality, s.live, s.pin, Action.LOGIN),
}


def vouch(scene: Scene) -> None:
    scene.station.verify("Ada", scene.modality, recorded(scene.modality, PEOPLE[scene.modality][0])[:4], pin=scene.pin)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    draw, ticks = random.Random(seed), itertools.count(1_800_000_000 + seed, 0.001)
    with (
        patch.multiple(secrets, token_bytes=draw.randbytes, choice=random.Random(1).choice),
        patch.object(random, "SystemRandom", lambda: random.Random(2)),
        patch.object(time, "time", lambda: next(ticks)),
    ):
        yield


def make_station(folder: Path, listing: Listing, pin: str | None) -> None:
    station = Station.init(folder, passphrase=PASSPHRASE)
    station.set_operator_passphrase(PASSPHRASE)
    station.config("kiosk-walk-up", "on")
    with patch.object(catalogue, "LISTINGS", (listing,)):
        files = recorded(listing.modality, PEOPLE[listing.modality][0])[:4]
        station.enroll("Ada", listing.modality, files, engine=listing.name, pin=pin)


def stage(held: ExitStack, station: Station, listing: Listing, pin: str | None, visitor: str, live: bool) -> Scene:
    modality = listing.modality
    owner, stranger = PEOPLE[modality]
    who, once = stranger if visitor == "stranger" else owner, itertools.count()
    if visitor == "near miss":
        with ExitStack() as before:
            owner_there = stage(before, station, listing, pin, "owner", live)
            tried = (LIVE["live verify"] if live else FROM_FILES["verify"])(owner_there)
        shrink, scores = 0.93 * (tried.threshold or 1) / (tried.score or 1), Reference.scores
        held.enter_context(patch.object(Reference, "scores", lambda *given: shrink * scores(*given)))
    for _ in range(5 if visitor == "lockout" else 0):
        station.verify("Ada", modality, recorded(modality, stranger)[-1], pin=pin)
    station.edit("Ada", suspended=visitor == "suspended")
    person = Visitor(who, printed if visitor == "spoof" else head) if modality == "face" else None
    held.enter_context(answering(who, says=lambda digits: digits[::-1] if visitor == "spoof" else digits))

    def guide(guidance: Guidance) -> None:
        if person:
            person.hear(guidance)
        if (guidance.turn or guidance.nod or guidance.digits) and not next(once):
            if visitor == "cancel":
                device.cancel.set()
            if visitor == "revoke":
                station.revoke("Ada")

    device = replace(person.live() if person else Live(clock=lambda: 0), on_guidance=guide)
    return Scene(station, modality, pin, recorded(modality, who)[4:], device)


def outcome(scene: Scene, enter: Callable[[Scene], object]) -> tuple:
    station = scene.station
    last = station.log(limit=1)[0].number
    try:
        got = enter(scene)
        names = ("outcome", "name", "score", "threshold", "cause", "reason", "retry_after", "engine", "pin", "looks")
        result = [round(v, 6) if isinstance(v := getattr(got, n, None), float) else v and str(v) for n in names]
    except ReguiseError as error:
        result = [type(error).__name__, str(error)]
    with station.store.session() as session:
        kinds = [kind for kind in session.kinds() if "tally" in kind or "decoy" in kind]
        counts = {kind: [record.head["failures"] for record in session.heads(kind)] for kind in kinds}
    events = [(e.action, e.name, e.modality, e.outcome, e.cause, e.detail) for e in station.log() if e.number > last]
    return result, counts, events


def trace(scratch: Path, listing: Listing) -> None:
    pin = PIN if listing.needs_pin else None
    with seeded(0):
        make_station(scratch / listing.stem, listing, pin)
    for (entry, enter), visitor in itertools.product((FROM_FILES | LIVE).items(), VISITORS):
        if entry in LIVE or visitor not in ("spoof", "cancel", "revoke"):
            copy = shutil.copytree(scratch / listing.stem, scratch / f"{listing.stem} {entry} {visitor}")
            with ExitStack() as held:
                held.enter_context(seeded(1))
                scene = stage(held, Station(copy, PASSPHRASE), listing, pin, visitor, entry in LIVE)
                print(listing.stem, entry, visitor, *outcome(scene, enter), sep=" | ", flush=True)


def cheap_argon2(**options: int) -> Argon2id:
    return Argon2id(**options | {"iterations": 1, "lanes": 1, "memory_cost": 8})


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        patch("reguise.protection.keys.Argon2id", cheap_argon2),
        patch.object(time, "sleep", lambda _: None),
    ):
        for each in catalogue.LISTINGS:
            if each.stem in sys.argv[1:] or not sys.argv[1:]:
                trace(Path(folder), each)
