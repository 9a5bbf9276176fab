"""Pack the face networks' training pictures into tar files. Run it from `resources`, with YuNet installed."""

import io
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import click
import cv2
import numpy as np
from PIL import Image

from recipes.archives import matching_files, write_archive
from recipes.people import Part, data_option, people
from reguise.arrays import Array, Frame
from reguise.face.geometry import CROP, LAYOUT, scale_of, similarity
from reguise.models.catalogue import YUNET

TIGHT_SIDE, WIDE_SIDE = 128, 192
"""The sides of the packed pictures. Both have the aligned crop in their middle."""
SEARCH_SIDE = 96
SOURCES = {
    "aaf": ("middleyuan/All-Age-Faces-Dataset", r"original images/.*jpg$"),
    "fairface": ("sumanvithaeadala/EthnicityDetection", r"fair_face/train/.*jpg$"),
    "celeba": ("laxmimerit/male-female-face-dataset", r"jpg$"),
}
"""Each set's repository on GitHub, and its files."""
CELEBA_LAYOUT = np.array([(0.275, 0.39), (0.725, 0.39), (0.5, 0.585), (0.275, 0.78), (0.725, 0.78)])
"""Where these crops usually have their landmarks, as shares of their sides. They are too tight for YuNet."""
WIDE_AAF_PHOTOS = 3000
TILES_PER_BACKGROUND = 24

Photos = Iterable[tuple[str, bytes]]


def decoded(content: bytes) -> Frame:
    return np.asarray(cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR), np.uint8)


def encoded(picture: Frame, quality: int = 62) -> bytes:
    content = io.BytesIO()
    Image.fromarray(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)).save(content, "webp", quality=quality, method=2)
    return content.getvalue()


def find_landmarks(yunet: cv2.FaceDetectorYN, photo: Frame) -> list[Array]:
    """The largest face's first."""
    scale = SEARCH_SIDE / max(photo.shape[:2])
    small = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    below, beside = (SEARCH_SIDE - side for side in small.shape[:2])
    rows = yunet.detect(cv2.copyMakeBorder(small, 0, below, 0, beside, cv2.BORDER_REPLICATE))[1]
    ranked = [] if rows is None else sorted(np.asarray(rows, np.float64), key=lambda row: -row[2] * row[3])
    return [row[4:14].reshape(5, 2) / scale for row in ranked]


def aligned(photo: Frame, landmarks: Array, side: int) -> bytes:
    to_crop = similarity(landmarks, LAYOUT + (side - CROP) / 2)
    source_pixels = cv2.GaussianBlur(photo, (0, 0), 0.35 / scale_of(to_crop)) if scale_of(to_crop) < 0.65 else photo
    crop = cv2.warpAffine(source_pixels, to_crop, (side, side), borderMode=cv2.BORDER_REPLICATE)
    return encoded(np.asarray(crop, np.uint8))


def celeba_faces(crops: Photos) -> Photos:
    """Labelling aligns every face again, so the usual layout is near enough."""
    for name, content in crops:
        crop = decoded(content)
        yield f"celeba/{name}.webp", aligned(crop, CELEBA_LAYOUT * crop.shape[1::-1], TIGHT_SIDE)


def aligned_faces(yunet: cv2.FaceDetectorYN, source: str, photos: Photos, side: int) -> Photos:
    """A wide picture must hold one face only, since the detector learns that the rest of it is background."""
    for name, content in photos:
        photo = decoded(content)
        faces = find_landmarks(yunet, photo)
        if len(faces) == 1 or (faces and side == TIGHT_SIDE):
            yield f"{source}/{name}.webp", aligned(photo, faces[0], side)


def background_tiles(yunet: cv2.FaceDetectorYN, folder: Path) -> Iterator[tuple[str, bytes]]:
    """Squares of many sizes from each picture in the folder, without those in which YuNet sees a face."""
    rng = np.random.default_rng(0)
    for path in sorted(folder.iterdir()):
        photo = decoded(path.read_bytes())
        for number in range(TILES_PER_BACKGROUND):
            side = int(min(photo.shape[:2]) * rng.uniform(0.25, 1))
            top, left = (rng.integers(extent - side + 1) for extent in photo.shape[:2])
            square = photo[top : top + side, left : left + side]
            tile = np.asarray(cv2.resize(square, (WIDE_SIDE, WIDE_SIDE), interpolation=cv2.INTER_AREA), np.uint8)
            if not find_landmarks(yunet, tile):
                yield f"{path.stem}/{number}.webp", encoded(tile, 50)


@click.command(help=__doc__)
@data_option
@click.option("--clones", type=Path, required=True, help="The folder with a clone of each source, as OWNER/NAME.")
@click.option("--backgrounds", type=Path, required=True, help="A folder of photos without people.")
@click.option("--out", type=Path, required=True)
def main(data: Path, clones: Path, backgrounds: Path, out: Path) -> None:
    yunet = cv2.FaceDetectorYN.create(str(YUNET.require()), "", (SEARCH_SIDE, SEARCH_SIDE), 0.7)
    write_archive(out / "backgrounds.tar", background_tiles(yunet, backgrounds))
    paths = [path for person in people(data, "face/lfw", Part.TRAIN) for path in person.files]
    lfw = ((f"{path.parent.name}/{path.stem}", path.read_bytes()) for path in paths)
    write_archive(out / "wide-lfw.tar", aligned_faces(yunet, "lfw", lfw, WIDE_SIDE))

    def photos(source: str) -> Photos:
        repository, pattern = SOURCES[source]
        return matching_files(clones / repository, pattern)

    aaf = itertools.islice(photos("aaf"), WIDE_AAF_PHOTOS)
    write_archive(out / "wide-aaf.tar", aligned_faces(yunet, "aaf", aaf, WIDE_SIDE))
    for source in ("aaf", "fairface"):
        write_archive(out / f"face-{source}.tar", aligned_faces(yunet, source, photos(source), TIGHT_SIDE))
    write_archive(out / "face-celeba.tar", celeba_faces(photos("celeba")))


if __name__ == "__main__":
    main()
