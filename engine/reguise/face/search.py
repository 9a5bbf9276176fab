"""From a frame to its dominant face, whichever way up the camera or the photo is."""

from collections.abc import Callable
from dataclasses import replace

from reguise.arrays import Frame
from reguise.errors import NotAcquired
from reguise.face.geometry import Face, Finder, turned
from reguise.face.light import exposures
from reguise.face.quality import NO_FACE, Sighting

SURELY_UPRIGHT = 0.99999
"""Under this chance, the other three turns are tried too."""


class Search:
    """`refine` gives the dominant face better landmarks."""

    def __init__(self, find: Finder, refine: Callable[[Frame, Face], Face] = lambda _, face: face) -> None:
        self._find, self._refine = find, refine
        self._next_turns = 2

    def __call__(self, frame: Frame, thorough: bool, near: Face | None) -> Sighting:
        for picture, gain in exposures(turned(frame, near.turns)) if near else ():
            if near and (face := self._find.follow(picture, near)):
                return self._finished(Sighting(picture, face, 0.0, gain), near.turns)
        as_given = self._search(frame, 0, thorough)
        if as_given and as_given.visibility.turns[0] >= SURELY_UPRIGHT:
            return as_given
        # A detector may draw a face on one that is upside down, so the first turn that seems upright is not enough.
        # A camera's empty frames each try one turn, so that waiting stays cheap.
        worth_it = as_given or thorough or self._search(frame, self._next_turns, thorough=False)
        tried = [self._search(frame, turns, thorough=False) for turns in (1, 2, 3) if worth_it]
        best = max(filter(None, [as_given, *tried]), key=lambda sighting: sighting.visibility.turns[0], default=None)
        if best and best.visibility.upright:
            self._next_turns = best.face.turns or self._next_turns
            return best
        self._next_turns = self._next_turns % 3 + 1
        if as_given is None:
            raise NotAcquired(NO_FACE)
        return as_given

    def _search(self, frame: Frame, turns: int, thorough: bool) -> Sighting | None:
        for picture, gain in exposures(turned(frame, turns)):
            if faces := self._find(picture, thorough=thorough):
                return self._finished(Sighting.among(faces, picture, gain), turns)
        return None

    def _finished(self, sighting: Sighting, turns: int) -> Sighting:
        return replace(sighting, face=replace(self._refine(sighting.frame, sighting.face), turns=turns))
