"""Photos and short videos, decoded to upright frames of a size that is worth searching."""

import itertools
from io import BufferedReader
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from reguise.arrays import Frame
from reguise.capture.opening import MediaFile, container, decoded, media_file
from reguise.errors import Cause, UnreadableInput

JPEG_MEGAPIXELS = 220
"""Above a 200-megapixel phone photo. Only a JPEG that is not progressive can be decoded at a fraction of its size."""
MEGAPIXELS = 65
"""Pillow holds four bytes a pixel, and twice that while it turns or converts them."""
FORMAT_MEGAPIXELS = {"TIFF": 51, "AVIF": 51, "WEBP": 40}
"""These decoders hold several copies of their own."""
VIDEO_MEGAPIXELS = 16
"""A decoder may hold 16 frames."""
MAX_SIDE = 65_535
LONGEST_SIDE = 1600
VIDEO_SECONDS = 10
VIDEO_FRAMES_A_SECOND = 2
STILL_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "PPM")
"""Pillow's other plugins include one that runs Ghostscript and one that claims videos it cannot decode."""
_BAND_PIXELS = 1 << 20

TOO_MANY_PIXELS = Cause("too-many-pixels", "The picture has more than {most} megapixels. Save a smaller copy.")
TOO_WIDE = Cause("picture-too-wide", "The picture has a side of more than {most:,} pixels. Save a smaller copy.")
NOT_A_PICTURE = Cause(
    "not-a-picture", "A picture must be a PIL image or a non-empty uint8 array, grey or BGR; got {got}."
)
UNREADABLE_IMAGE = Cause("unreadable-image", "The image is damaged, empty or already closed.")

Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS or 0, JPEG_MEGAPIXELS * 10**6)


def read_frames(path: MediaFile) -> list[Frame]:
    """The one frame of a photo, or frames spread over the start of a video."""
    with media_file(path, "a photo or a video") as file:
        try:
            image = Image.open(file, formats=_formats_for(file))
        except UnidentifiedImageError:
            file.seek(0)
            return _video_frames(file)
        except Image.DecompressionBombError as error:
            raise _too_many_pixels(JPEG_MEGAPIXELS) from error
        _require_at_most(JPEG_MEGAPIXELS, image.size)
        if not image.info.get("progressive") or image.width * image.height <= MEGAPIXELS * 10**6:
            image.draft(None, (LONGEST_SIDE // 2, LONGEST_SIDE // 2))
        _require_at_most(FORMAT_MEGAPIXELS.get(image.format or "", MEGAPIXELS), image.size)
        return [_frame(image)]


def as_frame(picture: object) -> Frame:
    """A caller's PIL image, which is left as it is, or array: 8-bit grey, BGR or BGRA, as OpenCV gives them."""
    if isinstance(picture, Image.Image):
        _require_at_most(FORMAT_MEGAPIXELS.get(picture.format or "", MEGAPIXELS), picture.size)
        try:
            picture.load()  # Some formats are turned upright as they load.
            return _frame(ImageOps.exif_transpose(picture))
        except Exception as error:  # Pillow decodes only now, and its decoders raise every kind of error.
            raise UnreadableInput(UNREADABLE_IMAGE) from error
    try:
        given = np.asarray(picture)
    except (TypeError, ValueError, RuntimeError) as error:
        raise UnreadableInput(NOT_A_PICTURE(got=type(picture).__name__)) from error
    pixels = np.atleast_3d(given)
    if pixels.dtype != np.uint8 or given.ndim not in (2, 3) or pixels.shape[2] not in (1, 3, 4) or not pixels.size:
        got = f"{given.dtype} {given.shape}" if given.ndim else type(picture).__name__
        raise UnreadableInput(NOT_A_PICTURE(got=got))
    return _frame(Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels[..., 2::-1]))


def _formats_for(file: BufferedReader) -> tuple[str, ...]:
    """libheif is slow to load, so it is loaded only for a file that starts as HEIF's container does."""
    if file.peek(8)[4:8] != b"ftyp":
        return STILL_FORMATS
    import pillow_heif

    pillow_heif.register_heif_opener(thumbnails=False)  # An embedded thumbnail need not show what a viewer shows.
    return "HEIF", *STILL_FORMATS


def _require_at_most(megapixels: int, size: tuple[int, int]) -> None:
    if size[0] * size[1] > megapixels * 10**6:
        raise _too_many_pixels(megapixels)
    if max(size) > MAX_SIDE:
        raise UnreadableInput(TOO_WIDE(most=MAX_SIDE))


def _too_many_pixels(most: int) -> UnreadableInput:
    return UnreadableInput(TOO_MANY_PIXELS(most=most))


def _video_frames(file: BinaryIO) -> list[Frame]:
    with container(file) as video:
        track = video.streams.video[0]
        _require_at_most(VIDEO_MEGAPIXELS, (track.width, track.height))
        # The size may change in mid-stream. FFmpeg counts the padding of its rows too.
        track.codec_context.options["max_pixels"] = str((VIDEO_MEGAPIXELS + 1) * 10**6)
        start = itertools.takewhile(
            lambda frame: (frame.time or 0) - (video.start_time or 0) / 1e6 < VIDEO_SECONDS, decoded(video, track)
        )
        steps = itertools.groupby(start, lambda frame: int((frame.time or 0) * VIDEO_FRAMES_A_SECOND))
        chosen = (next(frames) for _, frames in steps)
        pictures = [
            _frame(Image.fromarray(frame.to_ndarray(format="rgb24")).rotate(frame.rotation, expand=True))
            for frame in itertools.islice(chosen, VIDEO_SECONDS * VIDEO_FRAMES_A_SECOND)
        ]
    if not pictures:
        raise ValueError("No frame could be decoded.")
    return pictures


def _frame(image: Image.Image) -> Frame:
    """Changes `image`, so that a large one is never held more than twice."""
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode != "RGB" or image.has_transparency_data:
        original, image = image, Image.new("RGB", image.size)
        rows = max(1, _BAND_PIXELS // image.width)
        for top in range(0, image.height, rows):
            image.paste(_opaque(original.crop((0, top, image.width, min(top + rows, image.height)))), (0, top))
        original.close()
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return np.ascontiguousarray(np.asarray(image)[..., ::-1])


def _opaque(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # Pillow clips 16-bit grey where it scales every other mode.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:  # What a viewer hides must not be matched.
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
