"""Single trials of the liveness checks, for the tests and for `benchmarks/face_liveness.py`."""

import functools
import itertools
import math
import random
import time
from dataclasses import dataclass

import cv2
import numpy as np

from reguise.engines.base import CaptureOptions, Guidance, Purpose
from reguise.errors import NotAcquired, Spoof
from reguise.face.geometry import grey
from reguise.face.live.challenge import Challenge
from reguise.face.live.liveness import RETRY, LivenessCollector
from reguise.face.live.movements import Move, Pose
from support.heads import Neck
from support.surfaces import BENDS, printed

VIEW_DEGREES = 15
"""Between the photos of a sitting in `face/poses`."""


@dataclass(frozen=True)
class Trial:
    outcome: str
    """Either "live" or the code of the refusal's cause."""
    counted: bool
    """Whether it was refused as a spoof."""
    seconds: float
    shown: list[Guidance]
    samples: list
    work: list[float]
    """The processor's seconds for each frame."""

    @property
    def retried(self):
        return any(guidance.hint == RETRY for guidance in self.shown)


def trial(engine, scene, neck, seed=0, rate=10, dropped=0.0, antispoof=None, options=None):
    """One attempt. `scene` gives the frame for a yaw, a pitch and a time. A share of the frames may be `dropped`."""
    collector = LivenessCollector(engine, options or CaptureOptions(Purpose.VERIFY), antispoof, random.Random(seed))
    losses, shown, work = random.Random(f"losses {seed}"), [], []
    for at in (number / rate for number in itertools.count() if losses.random() >= dropped):
        frame, start = scene(*neck.pose(at), at), time.process_time()
        shown.append(collector.feed(frame, at))
        work.append(time.process_time() - start)
        neck.hear(shown[-1], at)
        if shown[-1].progress >= 1 or at > collector.patience:
            break
    try:
        return Trial("live", False, at, shown, collector.samples(), work)
    except (Spoof, NotAcquired) as refusal:
        return Trial(refusal.cause.code, isinstance(refusal, Spoof), at, shown, [], work)


def someone(seed):
    """A neck with its own reach and speed, which reacts in 0.2 to 1.5 s. Half go back to the front by themselves.

    Half of those swing past it, and may stay there.
    """
    draw = random.Random(f"neck {seed}")
    usual = draw.lognormvariate(math.log(0.45), 0.35)
    return Neck(
        degrees=draw.choice([15, 15, 22, 30, 30, 45]),
        reaction=lambda: min(1.5, max(0.2, usual * draw.lognormvariate(0, 0.3))),
        travel=draw.uniform(0.3, 0.6),
        dwell=draw.choice([None, draw.uniform(0.1, 0.5)]),
        overshoot=draw.choice([0, draw.uniform(0.15, 0.35)]),
        corrects=draw.random() < 0.5,
    )


def unsteady(scene, seed):
    """Nobody holds a pose exactly: the head wavers by a degree or two, drifts, and tilts."""
    rng = np.random.default_rng(seed)
    swings, speeds, phases = rng.uniform(0, [1.5, 1.5, 2.5, 5, 4]), rng.uniform(1, 4, 5), rng.uniform(0, 7, 5)

    def wavering(yaw, pitch, at):
        more_yaw, more_pitch, roll, *drift = swings * np.sin(speeds * at + phases)
        frame = scene(yaw + more_yaw, pitch + more_pitch, at)
        height, width = frame.shape[:2]
        placing = cv2.getRotationMatrix2D((width / 2, 0.8 * height), roll, 1) + np.outer(drift, [0, 0, 1])
        return cv2.warpAffine(frame, placing, (width, height), borderMode=cv2.BORDER_REPLICATE)

    return wavering


def dimmed(frame, seed):
    """A quarter of the light, with a sensor's noise."""
    start = seed * 7919 % 100_000
    return cv2.addWeighted(frame, 0.25, _noise()[start : start + frame.size].reshape(frame.shape), 1, -128)


@functools.cache
def _noise():
    return np.random.default_rng(0).normal(128, 3, 1_100_000).round().astype(np.uint8)


class Sitting:
    """One sitting of a person in `face/poses`, as a head that moves. It morphs between photos along their flow."""

    def __init__(self, folder, number):
        self._name = f"{folder}/s{number}_pan{{:+03}}_tilt{{:+03}}.jpg"
        self._flow, self._morph = functools.cache(self._flow), functools.cache(self._morph)

    def photo(self, yaw, pitch):
        """In steps of `VIEW_DEGREES`, towards the picture's right and downwards."""
        return cv2.imread(self._name.format(-yaw * VIEW_DEGREES, -pitch * VIEW_DEGREES))

    def __call__(self, yaw, pitch, _at=0.0):
        """There are no photos between a turn and a nod, so that path leads through the front."""
        size = round(abs(abs(yaw) - abs(pitch)))
        if abs(yaw) >= abs(pitch):
            return self._morph(int(np.sign(yaw)), 0, min(size, 45))
        return self._morph(0, int(np.sign(pitch)), min(size, 30))

    def _morph(self, yaw, pitch, degrees):
        steps, share = divmod(degrees / VIEW_DEGREES, 1)
        near, far = ((yaw * step, pitch * step) for step in (int(steps), int(steps) + 1))
        if not share:
            return self.photo(*near)
        return cv2.addWeighted(self._moved(near, far, share), 1 - share, self._moved(far, near, 1 - share), share, 0)

    def _moved(self, view, towards, share):
        flow = share * self._flow(view, towards)
        sources = grid = np.dstack(np.indices(flow.shape[:2], np.float32)[::-1])
        for _ in range(3):
            sources = grid - cv2.remap(flow, sources, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return cv2.remap(self.photo(*view), sources, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def _flow(self, view, towards):
        tracker = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        return tracker.calc(grey(self.photo(*view)), grey(self.photo(*towards)), None)


def held_photo(picture, seed):
    """A scene of a photo that trembles in the hand and is tilted as far as a neck says. Four in five are bent."""
    rng = np.random.default_rng(seed)
    shape, bend = list(BENDS)[seed % 4], rng.uniform(25, 110) * bool(seed % 5)
    slant, distance = rng.choice([0, 0, rng.uniform(-40, 40)]), rng.uniform(400, 650)
    swings, speeds = rng.uniform(0, [3, 0.02, 0.02]), rng.uniform(1, 4, 3)

    def scene(yaw, pitch, at):
        roll, across, down = swings * np.sin(speeds * at)
        placing = {"roll": roll, "distance": distance, "at": (0.5 + across, 0.5 + down)}
        return printed(picture, yaw, pitch, bend=bend, shape=shape, slant=slant, **placing)

    return scene


def answers(pose_at, draw, hear=None, rate=15):
    """Whether poses alone answer a challenge. No picture is made, so thousands of these take seconds."""
    challenge = Challenge(0.0, draw)
    for number in range(60 * rate):
        challenge.watch(Pose(*pose_at(number / rate)), number / rate)
        if challenge.answered or challenge.failed:
            break
        if hear:
            turn, nod = challenge.asked.value if challenge.asked else (0, 0)
            hear(Guidance("", 0.0, turn=turn, nod=nod), number / rate)
    return challenge.answered


class _Rigged(random.Random):
    """Its choices are the `places` given, and then the first of each menu."""

    def __init__(self, places):
        super().__init__(0)
        self.places, self.menus = list(places), []

    def choice(self, menu):
        self.menus.append(len(menu))
        self.places += [0] * (len(self.menus) - len(self.places))
        return menu[self.places[len(self.menus) - 1]]


def mean_odds(pose_at, prompts=3, rate=8, **options):
    """The odds that a clip has earned after so many prompts, as an exact mean over every sequence of them."""
    mean, untried = 0.0, [[]]
    while untried:
        draw = _Rigged(start := untried.pop())
        challenge = Challenge(0.0, draw, **options)
        for number in range(60 * rate):
            challenge.watch(Pose(*pose_at(number / rate)), number / rate)
            if challenge.failed or len(draw.menus) > prompts:
                break
        mean += challenge.odds / math.prod(menus := draw.menus[:prompts])
        for turn in range(len(start), len(menus)):
            untried += [[*draw.places[:turn], place] for place in range(1, menus[turn])]
    return mean


def clip(script, seconds=0.5, lead_in=0.6):
    """The poses of a looped clip that holds each `Move` of a script for so long. None faces the camera."""
    poses = [(-20.0 * move.value[0], 15.0 * move.value[1]) if move else (0.0, 0.0) for move in script]
    return lambda at: poses[int((at - lead_in) / seconds) % len(poses)] if at >= lead_in else (0.0, 0.0)


L, R, U, D = Move
CLIPS = {
    "shakes its head": clip([L, None, R, None], 0.4),
    "circles": clip([L, U, R, D]),
    "answers late, to fit a wait too": clip([L, None, None, None, U, None, None, None, R, None, None, None], 0.5),
    "turns and waits": clip([L, None, None, R, None, None], 1.0),
    "guesses, rests, guesses on": clip([L, U, R, D, *[None] * 3, *[L, R] * 6]),
    "guesses, and rests after each guess": clip([L, R, L, R, *[None] * 3, L, U, R, D, L, U], 0.6),
}


def aslant(at):
    """A clip that fits two prompts with each movement."""
    return (0.0, 0.0) if at < 0.6 else [(17.0, 12.0), (-17.0, -12.0)][int(at / 0.6) % 2]


def video_frames(path):
    video = cv2.VideoCapture(str(path))
    return [video.read()[1] for _ in range(int(video.get(cv2.CAP_PROP_FRAME_COUNT)))]
