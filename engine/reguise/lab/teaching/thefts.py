"""The demonstration's thief, who has stolen the owner's template, and may have its key and examples of other people."""

import functools
import threading
from dataclasses import dataclass

import numpy as np

from reguise.arrays import Array
from reguise.engines.base import Engine
from reguise.engines.catalogue import Modality
from reguise.face import pixels
from reguise.lab.attacks.inversion import Inverter, Leak, likeness
from reguise.lab.catalogue import papers_engine
from reguise.lab.data.extraction import extract
from reguise.lab.data.folders import PersonFolder, list_people, people_in
from reguise.lab.output.pictures import mirrored, picture_of
from reguise.lab.output.results import Picture
from reguise.lab.schemes.training import Eigenfaces
from reguise.lab.schemes.variants import scheme_of, width_of
from reguise.lab.teaching.demonstration import Demonstration, Scene
from reguise.lab.teaching.takes import DEMO_FOLDERS, Role
from reguise.protection.keys import Key

EVERY_NTH_FILE = {Modality.FACE: 2, Modality.VOICE: 10}
"""Of each of the lab's sample people, who have ten."""
_COLLECTING = threading.Lock()
"""It takes seconds, and a slide and the Live panel may both ask."""


def examples_for(engine: Engine) -> Array:
    """The thief's own collection: the sample people who never play a role."""
    with _COLLECTING:
        return _collected(engine)


@functools.cache
def _collected(engine: Engine) -> Array:
    actors, inverter = {each.name for each in list_people(DEMO_FOLDERS[engine.modality])}, Inverter(scheme_of(engine))
    others = (each for each in people_in(None, engine.modality) if each.name not in actors)
    people = [PersonFolder(each.name, each.files[:: EVERY_NTH_FILE[engine.modality]]) for each in others]
    examples = np.array([inverter.target(each) for subject in extract(engine, people, 0) for each in subject.usable])
    return np.concatenate([examples, mirrored(examples)]) if examples.shape[-1] == pixels.LENGTH else examples


@dataclass(frozen=True)
class Thief:
    shown: Demonstration

    @functools.cached_property
    def inverter(self) -> Inverter:
        return Inverter(scheme_of(self.shown.engine, self.shown.m))

    @functools.cached_property
    def target(self) -> Array:
        return self.inverter.target(self.shown.cast[Role.OWNER].features)

    @functools.cached_property
    def template(self) -> Array:
        return self.shown.under(self.shown.key).protect(self.shown.cast[Role.OWNER].features)

    @functools.cached_property
    def _leak(self) -> Leak:
        return self.inverter.leak(self.shown.under(self.shown.key), self.template)

    def without_key(self) -> Array:
        return self.inverter.leak(self.shown.under(Key.generate()), self.template).least_norm()

    def with_key(self) -> Array:
        return self._leak.least_norm()

    def with_examples(self) -> Array:
        return self._leak.guided(examples_for(self.shown.engine))

    def row(self, rebuilt: dict[str, Array]) -> list[Picture]:
        """What was enrolled, and each reconstruction with its likeness to that."""
        named = (
            Picture(f"{name}\nlikeness {likeness(each, self.target):z.2f}", picture_of(each))
            for name, each in rebuilt.items()
        )
        return [Picture("What was enrolled\n", picture_of(self.target)), *named]


def theft(shown: Demonstration) -> Scene:
    """It is slower than the demonstration's own scene, and no turn changes it."""
    thief = Thief(shown)
    rebuilt = {"Template alone": thief.without_key(), "Key, as in the paper": thief.with_key()}
    rebuilt["Key and examples"] = thief.with_examples()
    story = "A template alone is noise. With its key, and examples of other people, one leak gives most of it back."
    if shown.m < shown.usual_m:
        story = (
            "A template alone is noise. A smaller M leaks less with its key, and other people's examples fill the gaps."
        )
    return Scene(thief.row(rebuilt), (), story)


def two_routes(shown: Demonstration) -> Scene:
    """The face paper's choice between PCARP and RP, which is about pixels whatever the engine on show."""
    name = papers_engine(Modality.FACE)
    thief = Thief(shown if shown.engine.name == name else Demonstration.staged(name))
    examples = examples_for(thief.shown.engine)[:, 0]
    pca = Eigenfaces.of(examples, 200)
    rebuilt = {
        # Two leaks are as many equations as there are components, so they give the components exactly.
        "PCARP, two leaks": pca.rebuilt(pca(thief.target)),
        "RP, one leak, examples": thief.with_examples(),
        "The average face": examples.mean(axis=0),
    }
    story = (
        "The face paper prefers RP, since solving it exactly takes 86 leaks. But the thief can do the PCA, on other "
        "people's photos, and then one leak does nearly as well."
    )
    aside = "" if thief.shown is shown else f" This step uses a sample face and {name}."
    return Scene(thief.row(rebuilt), (), story + aside)


def forgery(shown: Demonstration) -> Scene:
    """The thief presents what one leak gave, and the station uses the owner's renewed key."""
    thief, fresh = Thief(shown), Key.generate()

    def tried(caption: str, rebuilt: Array, key: Key) -> Picture:
        matcher = shown.under(key)
        template = matcher.protect(shown.cast[Role.OWNER].features)
        score = matcher.scores([template], [thief.inverter.forged(rebuilt)]).item()
        fate = "gets in" if shown.accepts(shown.measured(matcher, template), [score]) else "kept out"
        return Picture(f"{caption}\n{fate}, at {score:z.2f}", picture_of(rebuilt))

    pictures = [
        tried("After a reissue", thief.with_key(), shown.key.reissued()),
        tried("After a fresh R", thief.with_key(), fresh),
        tried("Fresh R, with examples", thief.with_examples(), fresh),
    ]
    story = (
        f"A reissue keeps R, so a forgery outlives it. A fresh R helps only if M, here {shown.m} of "
        f"{width_of(scheme_of(shown.engine)):,}, gave little away. Reguise's own engines keep over half: they rest on "
        "the key."
    )
    return Scene(pictures, (), story)
