import subprocess
import sys

import cv2
import numpy as np
import platformdirs
import pytest

from reguise.arrays import unit
from reguise.errors import ModelError
from reguise.face.sface import SFace
from reguise.models.catalogue import MINIFASNET, SFACE, YUNET
from reguise.models.prepared import prepared
from reguise.models.runtime import Network
from support.faces import PEOPLE, photo, photos, scene

BLANK = np.zeros((1, 3, 64, 64), np.float32)


@pytest.fixture
def cache(tmp_path, monkeypatch, use_models):
    use_models(YUNET)
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_: tmp_path / "cache")
    return tmp_path / "cache"


def batch(picture):
    return picture[None].transpose(0, 3, 1, 2).astype(np.float32)


def test_sface_in_integers_describes_faces_as_the_original_does(neural):
    ours, original = SFace(), Network(SFACE.path)
    for person in PEOPLE:
        sighting = neural.sight(photo(person))
        assert np.vdot(ours(sighting.crop), unit(original(batch(sighting.crop)))) > 0.995


def test_the_rewritten_antispoof_model_is_the_same_function(use_models):
    use_models(MINIFASNET)
    view = batch(cv2.resize(scene("s10"), (80, 80)))
    np.testing.assert_allclose(prepared(MINIFASNET)(view), Network(MINIFASNET.path)(view), atol=1e-3)


def test_our_reading_of_yunet_agrees_with_opencvs(neural):
    frame = scene("s12", zoom=1.5, at=(0.3, 0.6))
    theirs = cv2.FaceDetectorYN.create(str(YUNET.path), "", (640, 480)).detect(frame)[1][0]
    face = neural.sight(frame).face
    np.testing.assert_allclose(face.landmarks.ravel(), theirs[4:14], atol=6)
    np.testing.assert_allclose(face.box, theirs[:4], atol=12)


def test_a_model_is_prepared_once_and_again_if_its_copy_is_damaged(cache):
    first = prepared(YUNET)(BLANK)
    (kept,) = cache.iterdir()
    written = kept.stat().st_mtime_ns
    prepared(YUNET)
    assert kept.stat().st_mtime_ns == written
    kept.write_bytes(kept.read_bytes()[:1000])
    np.testing.assert_array_equal(prepared(YUNET)(BLANK), first)
    assert kept.stat().st_size > 1000


def test_a_model_runs_where_no_cache_can_be_written(cache):
    cache.write_text("not a folder")
    assert prepared(YUNET)(BLANK).shape == (1, 64 + 16 + 4, 16)


@pytest.mark.parametrize("length", [0, 2, 5000])
def test_a_damaged_model_is_named(cache, tmp_path, monkeypatch, length):
    (tmp_path / YUNET.file).write_bytes(YUNET.path.read_bytes()[:length])
    monkeypatch.setenv("REGUISE_MODELS", str(tmp_path))
    with pytest.raises(ModelError, match=f"{YUNET.file} is damaged"):
        prepared(YUNET)


def test_describing_a_photo_imports_no_heavy_library():
    script = (
        "import sys; from reguise.engines import acquire, base, catalogue;"
        "acquire.acquire(catalogue.load_engine('face-builtin'), sys.argv[1:], base.Purpose.VERIFY);"
        "print(*{'scipy', 'sklearn', 'av', 'onnx', 'torch', 'matplotlib'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script, photos("s10")[0]], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == ""
