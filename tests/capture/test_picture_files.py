"""However a photo was saved, it gives the decision that the plain one gives."""

import functools
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from reguise.capture.pictures import as_frame, read_frames
from reguise.engines.acquire import acquire
from reguise.engines.base import Purpose, Reference
from reguise.errors import UnreadableInput
from reguise.protection.keys import Key
from support.faces import photo, photos, scene
from support.judging import judged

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
def judge_of(engine):
    """Judges a file or an array against Ada."""
    keyed = engine.scheme.under(Key.generate().derive())
    template = keyed.protect(engine.features(acquire(engine, photos(ADA)[:5], Purpose.ENROLL), Purpose.ENROLL))
    return lambda source: judged(engine, acquire(engine, [source], Purpose.VERIFY), Reference(keyed, template))


@pytest.fixture(params=["face-neural", "face-builtin"])
def engine(request, engine_named):
    return engine_named(request.param)


@pytest.mark.parametrize("name", WAYS)
def test_each_way_of_saving_gives_the_plain_photos_decision(name, engine, tmp_path):
    WAYS[name](plain(ADA), tmp_path / name)
    attempt = judge_of(engine)(tmp_path / name)
    assert attempt.matches
    assert attempt.score == pytest.approx(judge_of(engine)(np.asarray(plain(ADA))[..., ::-1]).score, abs=0.08)


def test_a_phones_heic_is_read_upright(engine):
    """The file is `plain(ADA)`, stored on its side."""
    assert judge_of(engine)(Path(__file__).with_name("upright.heic")).matches


def test_a_face_that_a_viewer_would_hide_is_not_matched(engine, tmp_path):
    hidden = plain(ADA)
    hidden.putalpha(0)
    hidden.save(tmp_path / "hidden.png")
    assert read_frames(tmp_path / "hidden.png")[0].min() == 255


def test_arrays_may_be_grey_or_have_alpha_but_must_be_pictures(engine):
    bgr = photo(ADA, 5)
    assert len({judge_of(engine)(each).score for each in (bgr[..., 0], np.dstack([bgr, bgr[..., :1]]), bgr)}) == 1
    assert not judge_of(engine)(photo(STRANGER, 5)).matches
    for wrong in (np.zeros((0, 0, 3), np.uint8), bgr / 255, bgr[None]):
        with pytest.raises(UnreadableInput, match="non-empty uint8"):
            judge_of(engine)(wrong)


@pytest.mark.parametrize("name", ["exif-6.jpg", "exif.webp", "exif.tiff", "cut out.png", "16 bits.png", "photo.gif"])
def test_a_pil_image_gives_its_files_frame_and_is_left_as_it_was(name, tmp_path):
    WAYS[name](plain(ADA), path := tmp_path / name)
    with Image.open(path) as image, Image.open(path) as untouched:
        for _ in range(2):
            np.testing.assert_array_equal(as_frame(image), read_frames(path)[0])
        assert image.tobytes() == untouched.tobytes()


@pytest.mark.parametrize(
    "wrong", [7, b"jpeg", {}, [[1], [1, 2]], object(), np.zeros(9, np.uint8), Image.new("L", (0, 0))]
)
def test_what_is_not_a_picture_is_refused(wrong):
    with pytest.raises(UnreadableInput):
        as_frame(wrong)


def test_a_pil_image_whose_file_is_closed_is_refused():
    with Image.open(photos(ADA)[0]) as image:
        pass
    with pytest.raises(UnreadableInput, match="already closed"):
        as_frame(image)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "1", "CMYK"])
def test_converting_in_bands_gives_the_pixels_of_converting_at_once(mode):
    image = Image.fromarray(np.random.default_rng(0).integers(0, 256, (60, 80, 4), np.uint8)).convert(mode)
    image = image.resize((1700, 1300), Image.Resampling.NEAREST)
    image.getexif()[ExifTags.Base.Orientation] = 6
    upright = ImageOps.exif_transpose(image).convert("RGBA")
    whole = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB")
    whole.thumbnail((1600, 1600))
    np.testing.assert_array_equal(as_frame(image), np.asarray(whole)[..., ::-1])


def test_a_video_with_a_bad_packet_gives_its_other_frames(tmp_path):
    with av.open(path := tmp_path / "clip.avi", "w") as file:
        track = file.add_stream("mjpeg", 2, width=640, height=480, pix_fmt="yuvj420p")
        for _ in range(4):
            file.mux(track.encode(av.VideoFrame.from_image(plain(ADA))))
    with av.open(path) as file:
        second = list(file.demux())[1]
    content = path.read_bytes()
    path.write_bytes(content[: second.pos] + bytes(second.size) + content[second.pos + second.size :])
    assert len(read_frames(path)) == 3
