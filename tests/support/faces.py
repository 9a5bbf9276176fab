"""The sample people as files, as camera frames, and as videos to play as the camera."""

import av
import cv2
import numpy as np

from reguise.engines.acquire import acquire
from reguise.engines.base import Purpose, Reference
from reguise.lab.data.seeds import seeded_key
from reguise_resources import SAMPLE_FACES
from support.judging import judged

PEOPLE = ("s10", "s12", "s22", "s24")
WIDTH, HEIGHT = 640, 480


def photos(person):
    """Eight tight grey photos."""
    return sorted((SAMPLE_FACES / person).glob("*.png"))


def photo(person, number=0):
    return cv2.imread(str(photos(person)[number]))


def compared(engine, enrolled, presented):
    """What the engine makes of an attempt with these files or frames, under the right key."""
    matcher = engine.scheme.under(seeded_key(0, 0))
    template = matcher.protect(engine.features(acquire(engine, enrolled, Purpose.ENROLL), Purpose.ENROLL))
    return judged(engine, acquire(engine, presented, Purpose.VERIFY), Reference(matcher, template))


def room(level=110):
    """A frame with nobody in it."""
    wall = np.linspace(0.8 * level, 1.2 * level, WIDTH).clip(0, 255).astype(np.uint8)
    return np.ascontiguousarray(np.broadcast_to(wall[None, :, None], (HEIGHT, WIDTH, 3)))


def scene(person, number=0, zoom=2.6, at=(0.5, 0.5), tilt=0.0, behind=None):
    """A frame with one of a person's photos in it. `at` is in fractions of the frame and `tilt` in degrees."""
    head = photo(person, number)
    centre = np.array(head.shape[1::-1]) / 2
    place = cv2.getRotationMatrix2D(centre, tilt, zoom)
    place[:, 2] += np.multiply(at, (WIDTH, HEIGHT)) - centre
    frame = (room() if behind is None else behind).copy()
    return cv2.warpAffine(head, place, (WIDTH, HEIGHT), frame, cv2.INTER_CUBIC, cv2.BORDER_TRANSPARENT)


def write_video(path, frames, rate=30):
    """Name the file `.avi` or `.mkv`."""
    with av.open(str(path), "w") as file:
        track = file.add_stream("mjpeg", rate=rate, width=WIDTH, height=HEIGHT, pix_fmt="yuvj420p", bit_rate=20_000_000)
        for frame in frames:
            file.mux(track.encode(av.VideoFrame.from_ndarray(frame, format="bgr24")))
        file.mux(track.encode(None))
    return path


def face_video(path, person, numbers=(0, 1, 2), frames_each=8):
    """A short video of a person for REGUISE_CAMERA. It is flat and grey, so it fails `face-neural`'s liveness."""
    return write_video(path, (scene(person, number) for number in numbers for _ in range(frames_each)))
