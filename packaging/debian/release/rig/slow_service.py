"""In the guest: the login service, slowed for an emulated processor, and the head that answers its prompts.

The capture's clock and the head each move one step for every frame that the service has finished with.
/run/rig/who names the head, and with /run/rig/still it ignores the prompts.
"""

import functools
import sys
import time
from pathlib import Path

from reguise.cli.main import run
from reguise.login import service

SLOWER, FRAME_SECONDS, STEP_DEGREES, RIG = 100, 0.08, 6, Path("/run/rig")
GOALS = {"your left": (24, 0), "your right": (-24, 0), "head up": (0, -24), "head down": (0, 24)}


class Head:
    def __init__(self) -> None:
        self.hint, self.pose, self.frames = "", (0, 0), 0

    def step(self) -> float:
        goal = next((pose for words, pose in GOALS.items() if words in self.hint), (0, 0))
        if (RIG / "still").exists() or any(now and not wanted for now, wanted in zip(self.pose, goal, strict=True)):
            goal = 0, 0
        yaw, pitch = (now + STEP_DEGREES * ((to > now) - (to < now)) for now, to in zip(self.pose, goal, strict=True))
        self.pose, self.frames = (yaw, pitch), self.frames + 1
        (RIG / "frame").write_text(f"{(RIG / 'who').read_text().strip()}/{yaw}_{pitch}")
        return self.frames * FRAME_SECONDS


def say(caller: object, text: str, say=service._Caller.say) -> None:
    if text and text != head.hint:
        head.hint = text
        print(f"{head.frames * FRAME_SECONDS:.1f} s: {text}", flush=True)
    say(caller, text)


def live(*arguments: object, live=service.Live, **options: object) -> object:
    head.__init__()
    head.step()
    return live(*arguments, **options, clock=head.step)


head, started = Head(), time.monotonic()
time.monotonic = functools.partial(lambda real: started + (real() - started) / SLOWER, time.monotonic)
service._Caller.say, service.Live = say, live
service.CALLER_SECONDS = service.HANDOVER_SECONDS = 60
sys.exit(run(["login", "serve"]))
