"""An open day's story, told of a sample face or of a visitor's own: protected, stolen and reissued."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from reguise.capture.camera import Camera
from reguise.engines.base import Purpose, Reference
from reguise.engines.catalogue import Modality, default_engine, load_engine
from reguise.engines.live import Live
from reguise.engines.rule import judge
from reguise.errors import NotAcquired
from reguise.lab.catalogue import papers_engine
from reguise.lab.output.pictures import picture_of, tiles
from reguise.lab.output.results import Picture
from reguise.lab.teaching.demonstration import LARGEST_M, Demonstration, Turn
from reguise.lab.teaching.takes import Role, Take, sample_takes
from reguise.lab.teaching.thefts import Thief
from reguise.settings import Settings

ENGINE = papers_engine(Modality.FACE)
"""The one whose features can be drawn as a face."""
GONE_SECONDS = 4.0
LOOK_SECONDS = 0.4


@dataclass(frozen=True)
class Step:
    title: str
    pictures: list[Picture]
    links: tuple[str, ...]
    story: str


def sample_story(person: int) -> list[Step]:
    return _story(sample_takes(Modality.FACE, person))


def host_visitor(live: Live, settings: Settings, show: Callable[[list[Step]], object]) -> None:
    """Film whoever is at the camera, `show` their story, and return once they have gone, whoever comes next."""
    with Camera(settings.camera, live.on_frame) as camera:
        live = replace(live, camera=camera)
        takes = {role: Take.filmed(ENGINE, role, live, settings) for role in (Role.OWNER, Role.ATTEMPT)}
        # Pixels cannot tell the visitor from the next in the queue, so a station's engine watches.
        engine = load_engine(default_engine(Modality.FACE))
        matcher = engine.scheme.unprotected()
        visitor = Reference(matcher, matcher.protect(takes[Role.OWNER].described(engine, Role.ATTEMPT).features))
        show(_story(takes))
        seen = live.clock()
        for frame in camera.frames(live.cancel):
            with suppress(NotAcquired):
                evidence = engine.measure([engine.sample(frame, Purpose.VERIFY)], visitor)
                seen = live.clock() if judge(engine.rule, evidence, vouched=True).accepted else seen
            if live.clock() - seen > GONE_SECONDS:
                return
            live.cancel.wait(LOOK_SECONDS)


def _story(takes: dict[Role, Take]) -> list[Step]:
    shown = replace(Demonstration.staged(ENGINE, takes), m=LARGEST_M)
    thief, reissue = Thief(shown), shown.taking(Turn.REISSUE).scene()
    face, stored = Picture("The face", picture_of(thief.target)), Picture("The template", tiles(thief.template))
    assert reissue.verdict
    fate = "The face still gets in" if reissue.verdict.accepted else "This time the face was turned away"
    return [
        Step(
            "1. Protected",
            [Picture("The photo", shown.cast[Role.OWNER].picture), face, stored],
            ("→", "→"),
            "A secret key scrambles the face into a template. Only the template is kept.",
        ),
        Step(
            "2. Stolen",
            [stored, Picture("What the thief gets", picture_of(thief.without_key()))],
            ("→",),
            "A thief copies the template and tries to turn it back. Without the key, there is only noise.",
        ),
        Step(
            "3. Changed, like a password",
            [
                Picture("Cancelled", stored.pixels),
                reissue.pictures[1],
                Picture("The same face", reissue.pictures[3].pixels),
            ],
            ("→", "←"),
            f"A new key gives a new template. {fate}, and the stolen copy is useless.",
        ),
        Step(
            "4. But guard the key",
            [face, Picture("With the template and its key", picture_of(thief.with_examples()))],
            (),
            "A thief who steals both can draw the face, and no change undoes that. So the key is kept apart.",
        ),
    ]
