"""Simulated things in front of a camera: a head with depth, and a printed photo."""

import functools
import time

import cv2
import numpy as np

from reguise.engines.live import Live
from reguise.errors import Cancelled
from reguise.face.geometry import LAYOUT, similarity
from support.faces import HEIGHT, WIDTH, photo, room

LANDMARKS = {
    "s10": (5, [[31, 65], [65, 64], [48, 83], [35, 95], [62, 95]]),
    "s12": (6, [[30, 56], [64, 56], [46, 74], [33, 88], [62, 87]]),
    "s22": (6, [[29, 50], [66, 48], [49, 68], [35, 85], [67, 82]]),
    "s24": (7, [[29, 51], [64, 51], [47, 71], [33, 87], [61, 86]]),
}
"""Of each sample person's most frontal photo: its number, and the eyes, the nose and the mouth's corners in it."""
SIDE = 240
TO_TEXTURE = 1.5
"""A texture holds the aligned crop, enlarged this much, in its middle."""
MILLIMETRES = 63 / 35.2 / TO_TEXTURE
"""In one pixel of a texture, for eyes that are 63 mm apart."""
PLACES = (LAYOUT - 56) * TO_TEXTURE + SIDE / 2
FOCAL = 600.0


def texture_of(picture, landmarks):
    transform = similarity(np.array(landmarks, float), PLACES)
    return cv2.warpAffine(picture, transform, (SIDE, SIDE), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


@functools.cache
def texture(person):
    number, landmarks = LANDMARKS[person]
    return texture_of(photo(person, number), landmarks)


def _rotation(yaw, pitch, roll):
    x, y, z = (cv2.Rodrigues(axis)[0] for axis in np.diag(np.radians([pitch, -yaw, roll])))
    return z @ y @ x


def _relief(nose):
    """Millimetres towards the camera for each pixel of a texture: an egg with a nose and two eye sockets."""
    y, x = (np.indices((SIDE, SIDE), np.float32) - SIDE / 2) * MILLIMETRES
    left_eye, _, tip, *_ = (PLACES - SIDE / 2) * MILLIMETRES
    egg = 85 * np.sqrt(np.clip(1 - (x / 80) ** 2 - ((y - 5) / 130) ** 2, 0, 1))
    ridge = nose * np.exp(-((x / 14) ** 2) - ((y - tip[1]) / np.where(y < tip[1], 30, 13)) ** 2)
    sockets = 8 * np.exp(-(((np.abs(x) + left_eye[0]) / 18) ** 2) - ((y - left_eye[1]) / 12) ** 2)
    return egg + ridge - sockets


def _film(picture, relief, shown, angles, distance, at, behind):
    """Turn a relief about the vertical, as if seen from afar, and hold the result before a pinhole camera."""
    yaw, columns = np.radians(angles[0]), np.arange(SIDE, dtype=np.float32)
    landed = SIDE / 2 + (columns - SIDE / 2) * np.cos(yaw) + relief / MILLIMETRES * np.sin(yaw)
    # What a nearer part has covered is not seen.
    seen = np.maximum.accumulate(landed, 1) if yaw >= 0 else np.minimum.accumulate(landed[:, ::-1], 1)[:, ::-1]
    sources = np.array([np.interp(columns, row, columns, -9, -9) for row in seen], np.float32)
    turned = cv2.remap(np.dstack([picture, shown]), sources, np.tile(columns[:, None], SIDE), cv2.INTER_LINEAR)
    rotation = _rotation(*angles[1:])
    origin = np.array([(at[0] - 0.5) * WIDTH / FOCAL, (at[1] - 0.5) * HEIGHT / FOCAL, 1]) * distance
    plane = np.column_stack([rotation[:, :2] * MILLIMETRES, origin - rotation[:, :2].sum(1) * MILLIMETRES * SIDE / 2])
    camera = np.array([[FOCAL, 0, WIDTH / 2], [0, FOCAL, HEIGHT / 2], [0, 0, 1]])
    filmed = cv2.warpPerspective(turned, camera @ plane, (WIDTH, HEIGHT))
    frame = (room() if behind is None else behind).copy()
    return cv2.copyTo(cv2.cvtColor(filmed, cv2.COLOR_BGRA2BGR), cv2.inRange(filmed[..., 3], 250, 255), frame)


def head(picture, yaw=0.0, roll=0.0, nose=20.0, distance=520.0, at=(0.5, 0.5), behind=None):
    """A frame of a head with this texture. A positive `yaw`, in degrees, turns it to the picture's right."""
    relief = _relief(nose)
    shown = cv2.dilate(np.uint8(relief > 1) * 255, np.ones((9, 9)))
    return _film(picture, relief, shown, (yaw, 0, 0, roll), distance, at, behind)


def printed(picture, yaw=0.0, pitch=0.0, roll=0.0, bend=0.0, distance=520.0, at=(0.5, 0.5), behind=None):
    """A frame of a photo. `bend` is how many millimetres its middle stands out from its sides."""
    relief = np.tile(bend * (1 - np.linspace(-1, 1, SIDE, dtype=np.float32) ** 2), (SIDE, 1))
    angles = (yaw, 0, pitch, roll) if bend else (0, yaw, pitch, roll)
    return _film(picture, relief, np.full((SIDE, SIDE), 255, np.uint8), angles, distance, at, behind)


class Visitor:
    """A sample person's head, which does as the guidance says. It is grey, so `face-neural` always challenges it.

    Pass `visitor.live()` to the station. For a window, which opens its own camera, call
    `visitor.sit_at_camera(monkeypatch)` first: the camera then shows this head, and it hears every challenge.
    """

    def __init__(self, person, show=head, obeys=1, degrees=26.0, step=4.0):
        """`obeys` is -1 for a visitor who turns the wrong way, and 0 for one who keeps still."""
        self._picture = texture(person) if isinstance(person, str) else person
        self._show, self._reach, self._step = show, -obeys * degrees, step
        self._yaw = 0.0

    def hear(self, guidance):
        """To turn to one's own right is to turn to the picture's left."""
        self._yaw += float(np.clip(guidance.turn * self._reach - self._yaw, -self._step, self._step))
        if guidance.progress >= 1:
            self._yaw = 0.0

    def frame(self):
        return self._show(self._picture, self._yaw)

    def frames(self, cancel):
        while not cancel.is_set():
            yield self.frame()
        raise Cancelled

    def live(self):
        return Live(on_guidance=self.hear, camera=self)

    def sit_at_camera(self, monkeypatch):
        from reguise.capture import camera
        from reguise.engines.face_liveness import LivenessCollector

        def film(_name):
            while True:
                yield self.frame()
                time.sleep(1 / 30)

        def overheard(collector, piece, at, feed=LivenessCollector.feed):
            self.hear(guidance := feed(collector, piece, at))
            return guidance

        monkeypatch.setattr(camera, "_film", film)
        monkeypatch.setattr(LivenessCollector, "feed", overheard)


def attend(collector, frame_at, hear=None, rate=15):
    """Feed a collector as a live capture would, on a simulated clock. Returns all of its guidance."""
    shown = []
    while not shown or (shown[-1].progress < 1 and (len(shown) - 1) / rate <= collector.patience):
        shown.append(collector.feed(frame_at(len(shown)), len(shown) / rate))
        if hear:
            hear(shown[-1])
    return shown
