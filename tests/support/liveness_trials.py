"""Single trials of the liveness checks, for the tests and for `benchmarks/liveness.py`."""

from collections import Counter

import cv2
import numpy as np

from reguise.engines.base import Purpose, Terms
from reguise.engines.face_liveness import LivenessCollector
from reguise.engines.live import collector_for
from reguise.errors import NotAcquired, Spoof
from reguise.face.challenge import Challenge
from support.heads import Visitor, attend, head, printed

FACES_THE_CAMERA = 9
"""The frame of `head-turn.gif` at which the head, which starts in profile, first does so."""


def outcome(collector):
    try:
        collector.samples()
    except Spoof:
        return "spoof"
    except NotAcquired:
        return "not-acquired"
    return "live"


def passive_outcome(engine, frame):
    """What comes of an attempt that shows one frame throughout, up to where a challenge would start."""
    collector = collector_for(engine, Terms(Purpose.VERIFY, challenge=False))
    for number in range(5):
        guidance = collector.feed(frame, number / 30)
        if guidance.progress >= 1:
            return outcome(collector)
    return "challenged" if guidance.progress >= 0.5 else outcome(collector)


def passive_outcomes(engine, files):
    return Counter(passive_outcome(engine, cv2.imread(str(file))) for file in files)


def photo_frames(picture, seed, count):
    """A photo that is turned to both sides while it is tilted, moved, and in one run of three bent."""
    rng = np.random.default_rng(seed)
    bend, reach = rng.uniform(20, 80) * (seed % 3 == 0), rng.choice([-1, 1]) * rng.uniform(25, 60)
    swings, phases = rng.uniform(0, [35, 25, 130, 0.18, 0.12]), rng.uniform(1, 3, 5) * rng.choice([-1, 1], 5)
    for time in np.linspace(0, 1, count):
        pitch, roll, nearer, across, down = swings * np.sin(np.pi * phases * time)
        yaw = reach * np.sin(1.5 * np.pi * time)
        frame = printed(picture, yaw, pitch, roll, bend, 520 - nearer, (0.5 + across, 0.5 + down))
        yield cv2.add(frame, cv2.resize(rng.integers(0, 8, (120, 160, 3), np.uint8), frame.shape[1::-1]))


def turns_seen(engine, frames):
    """How many turns a challenge counts, when it happens to ask for them in the order that suits the frames best."""
    sightings = []
    for frame in frames:
        try:
            sightings.append(engine.sight(frame, thorough=False))
        except NotAcquired:
            continue
    challenges = [Challenge(sightings[0]), Challenge(sightings[0])]
    challenges[1].turns = challenges[0].turns[::-1]
    for challenge in challenges:
        for sighting in sightings[1:]:
            if challenge.turns:
                challenge.watch(sighting)
    return max(2 - len(challenge.turns) for challenge in challenges)


def head_outcome(engine, picture, seed):
    """A head with its own nose, distance, tilt and way of turning answers a whole challenge."""
    nose, distance, roll, degrees, step = np.random.default_rng(seed).uniform([14, 420, -8, 22, 2], [26, 750, 8, 40, 8])
    visitor = Visitor(picture, lambda skin, yaw: head(skin, yaw, roll, nose, distance), degrees=degrees, step=step)
    collector = LivenessCollector(engine, None, challenge=True)
    attend(collector, lambda _: visitor.frame(), visitor.hear)
    return outcome(collector)


def video_frames(path):
    video = cv2.VideoCapture(str(path))
    return [video.read()[1] for _ in range(int(video.get(cv2.CAP_PROP_FRAME_COUNT)))]
