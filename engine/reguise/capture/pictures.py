"""Photos and short videos, decoded to upright frames of a size that is worth searching."""

import itertools
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from reguise.arrays import Frame
from reguise.capture.opening import container, media_file
from reguise.errors import UnreadableInput

MAX_PIXELS = 220_000_000
"""Above a 200-megapixel phone photo."""
LONGEST_SIDE = 1600
VIDEO_SECONDS = 10
VIDEO_FRAMES_A_SECOND = 2
STILL_FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "BMP", "GIF", "PPM")
"""Pillow's other plugins include one that runs Ghostscript and one that claims videos it cannot decode."""

pillow_heif.register_heif_opener(thumbnails=False)
Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS or 0, MAX_PIXELS)


def read_frames(path: Path) -> list[Frame]:
    """The one frame of a photo, or frames spread over the start of a video."""
    with media_file(path, "a photo or a video") as file:
        try:
            image = Image.open(file, formats=STILL_FORMATS)
        except UnidentifiedImageError:
            file.seek(0)
            return _video_frames(file)
        except Image.DecompressionBombError as error:
            raise _too_large(path) from error
        if image.width * image.height > MAX_PIXELS:
            raise _too_large(path)
        return [_frame(image)]


def as_frame(array: Frame) -> Frame:
    """Check a caller's array: 8-bit grey, BGR or BGRA, as OpenCV gives them."""
    pixels = np.atleast_3d(np.asarray(array))
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4) or not pixels.size:
        raise UnreadableInput(
            f"A picture must be a non-empty uint8 array, grey or BGR; got {pixels.dtype} {np.shape(array)}."
        )
    return _frame(Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels[..., 2::-1]))


def _too_large(path: Path) -> UnreadableInput:
    return UnreadableInput(f"{path} has more than {MAX_PIXELS // 10**6} megapixels. Save a smaller copy.")


def _video_frames(file: BinaryIO) -> list[Frame]:
    with container(file) as video:
        start = itertools.takewhile(
            lambda frame: (frame.time or 0) - (video.start_time or 0) / 1e6 < VIDEO_SECONDS,
            video.decode(video=0),
        )
        steps = itertools.groupby(start, lambda frame: int((frame.time or 0) * VIDEO_FRAMES_A_SECOND))
        chosen = (next(frames) for _, frames in steps)
        return [
            _frame(Image.fromarray(frame.to_ndarray(format="rgb24")).rotate(frame.rotation, expand=True))
            for frame in itertools.islice(chosen, VIDEO_SECONDS * VIDEO_FRAMES_A_SECOND)
        ]


def _frame(image: Image.Image) -> Frame:
    image.draft(None, (LONGEST_SIDE // 2, LONGEST_SIDE // 2))
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I"):  # Pillow clips 16-bit grey where it scales every other mode.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:  # What a viewer hides must not be matched.
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("RGB")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return np.ascontiguousarray(np.asarray(image)[..., ::-1])
