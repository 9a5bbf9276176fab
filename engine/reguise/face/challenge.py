"""The active check: turn to one side and then to the other, in an order that cannot be known beforehand."""

import secrets

from reguise.face.geometry import grey
from reguise.face.parallax import parallax
from reguise.face.quality import Sighting

LEFT, RIGHT = -1, 1
"""The person's own. The camera faces them, so their left is the picture's right."""
TURNED_LEAN, TURNED_PARALLAX = 0.085, 1.2
"""A turn must show in both. Heads reach these at about 15 degrees, and a photo's parallax stays near 0.2."""
PARTWAY = 0.75
"""A head must be seen under this share of its final lean on the way there. A change of photos gives no such view."""
WRONG_WAY_LEAN = 0.11
FRAMES_TO_BELIEVE = 2


class Challenge:
    """Follows one face from a view of its front."""

    def __init__(self, front: Sighting) -> None:
        first = secrets.choice((LEFT, RIGHT))
        self.turns = [first, -first]
        """Those still to be made."""
        self.disobeyed = False
        self.too_sudden = False
        self._front, self._front_lean = grey(front.crop), front.face.lean
        self._begun = False
        self._least_lean = 1.0
        self._right_way = self._wrong_way = 0

    def watch(self, sighting: Sighting) -> None:
        towards = -self.turns[0]
        lean = towards * (sighting.face.lean - self._front_lean)
        # Once the first turn is made, the head is rightly on the wrong side for the second.
        telling = lean > 0.02 or (lean < -WRONG_WAY_LEAN and not self._begun)
        depth = towards * parallax(self._front, grey(sighting.crop)) if telling else 0.0
        if lean > 0.02 and depth > TURNED_PARALLAX / 3:
            self._least_lean = min(self._least_lean, lean)
        turned = lean >= TURNED_LEAN and depth >= TURNED_PARALLAX
        self.too_sudden = turned and self._least_lean > PARTWAY * lean
        self._right_way = self._right_way + 1 if turned and not self.too_sudden else 0
        self._wrong_way = self._wrong_way + 1 if lean < 0 and depth <= -TURNED_PARALLAX else 0
        self.disobeyed |= self._wrong_way >= FRAMES_TO_BELIEVE
        if self._right_way >= FRAMES_TO_BELIEVE:
            self.turns.pop(0)
            self._begun, self._least_lean, self._right_way = True, 1.0, 0
