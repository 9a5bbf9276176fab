"""However a photo was saved, it gives the decision that the plain one gives."""

import functools
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import ExifTags, Image

from reguise.engines.acquire import acquire
from reguise.engines.base import Purpose
from reguise.errors import UnreadableInput
from reguise.protection.keys import Key
from support.faces import photo, photos, scene

ADA, STRANGER = "s10", "s12"
UNDONE_BY_EXIF = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def plain(person):
    """Tinted, so that swapped colours would show."""
    return Image.fromarray((scene(person, 5) * [1.0, 0.85, 0.7]).astype(np.uint8))


def turned(orientation):
    def save(image, path):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        image.transpose(UNDONE_BY_EXIF[orientation]).save(path, exif=exif, quality=92)

    return save


def saved(mode="RGB", **options):
    return lambda image, path: image.convert(mode).save(path, **options)


def sixteen_bits(image, path):
    Image.fromarray(np.asarray(image.convert("L"), np.uint16) * 257).save(path)


def cut_out(image, path):
    image = image.copy()
    image.putalpha(Image.radial_gradient("L").resize(image.size).point(lambda far: 255 * (far < 170)))
    image.save(path)


def phone_photo(image, path):
    turned(6)(image.resize((8000, 6000), Image.Resampling.NEAREST), path)


def video(rotation):
    def save(image, path):
        image = image.rotate(-rotation, expand=True)
        with av.open(path, "w") as file:
            track = file.add_stream("libx264", 5, {"preset": "ultrafast"}, width=image.width, height=image.height)
            track.set_display_rotation(rotation)
            for frame in [*(av.VideoFrame.from_image(image) for _ in range(6)), None]:
                file.mux(track.encode(frame))

    return save


WAYS = {
    **{f"exif-{orientation}.jpg": turned(orientation) for orientation in UNDONE_BY_EXIF},
    **{f"photo.{extension}": saved() for extension in ("webp", "avif", "tiff", "bmp", "gif", "ppm")},
    "exif.webp": turned(6),
    "exif.tiff": turned(8),
    "progressive.JPG": saved(progressive=True, quality=92),
    "cmyk.jpg": saved("CMYK", quality=92),
    "grey.jpg": saved("L", quality=92),
    "grey.pgm": saved("L"),
    "grey with alpha.png": saved("LA"),
    "cut out.png": cut_out,
    "16 bits.png": sixteen_bits,
    "16 bits.tiff": sixteen_bits,
    "16 bits.pgm": sixteen_bits,
    "really a png.jpg": saved(format="PNG"),
    "no extension": saved(format="JPEG", quality=92),
    "김민준 Zoë عمر %d #1?.png": saved(),
    "48 megapixels.jpg": phone_photo,
    "clip.mp4": video(0),
    "held upright.MOV": video(-90),
}


@functools.cache
def scorer(engine):
    """Scores a file or an array against Ada."""

    def features(sources, purpose):
        return engine.features(acquire(engine, sources, purpose), purpose)

    keyed = engine.scheme.under(Key.generate().present())
    template = keyed.protect(features(photos(ADA)[:5], Purpose.ENROLL))
    return lambda source: keyed.scores([template], [features([source], Purpose.VERIFY)])[0, 0]


@pytest.fixture(params=["face-neural", "face-builtin"])
def engine(request, engine_named):
    return engine_named(request.param)


@pytest.mark.parametrize("name", WAYS)
def test_each_way_of_saving_gives_the_plain_photos_decision(name, engine, tmp_path):
    WAYS[name](plain(ADA), tmp_path / name)
    score = scorer(engine)(tmp_path / name)
    assert score >= engine.threshold(False)
    assert score == pytest.approx(scorer(engine)(np.asarray(plain(ADA))[..., ::-1]), abs=0.08)


def test_a_phones_heic_is_read_upright(engine):
    """The file is `plain(ADA)`, stored on its side. No library that Reguise installs can write one."""
    assert scorer(engine)(Path(__file__).with_name("upright.heic")) >= engine.threshold(False)


def test_a_face_that_a_viewer_would_hide_is_not_matched(engine, tmp_path):
    hidden = plain(ADA)
    hidden.putalpha(0)
    hidden.save(tmp_path / "hidden.png")
    assert engine.read(tmp_path / "hidden.png")[0].min() == 255


def test_arrays_may_be_grey_or_have_alpha_but_must_be_pictures(engine):
    bgr = photo(ADA, 5)
    assert scorer(engine)(bgr[..., 0]) == scorer(engine)(np.dstack([bgr, bgr[..., :1]])) == scorer(engine)(bgr)
    assert scorer(engine)(photo(STRANGER, 5)) < engine.threshold(False)
    for wrong in (np.zeros((0, 0, 3), np.uint8), bgr / 255, bgr[None]):
        with pytest.raises(UnreadableInput, match="non-empty uint8"):
            scorer(engine)(wrong)
