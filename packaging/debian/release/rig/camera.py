"""In the guest: plays the frame that /run/rig/frame names into a v4l2loopback camera."""

import fcntl
import os
import struct
import time
from pathlib import Path

VIDIOC_S_FMT, CHOICE = 0xC0D05605, Path("/run/rig/frame")

camera = os.open("/dev/video0", os.O_RDWR)
video_format = struct.pack("I4xII4sIIII", 2, 640, 480, b"YUYV", 1, 1280, 614400, 8)
fcntl.ioctl(camera, VIDIOC_S_FMT, video_format.ljust(208, b"\0"))
while True:
    name = CHOICE.read_text().strip() if CHOICE.exists() else ""
    os.write(camera, Path("/opt/rig/frames", name or "ada/0_0").read_bytes())
    time.sleep(0.5)
