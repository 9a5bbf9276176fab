import dataclasses
import os
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest

from reguise.arrays import unit
from reguise.errors import ModelError
from reguise.face.embedding import Embedding
from reguise.models import parameters
from reguise.models.catalogue import CAMPLUS, MINIFASNET, SFACE, YUNET, ModelState
from reguise.models.fingerprints import fingerprint
from reguise.models.prepared import prepared
from reguise.models.runtime import Network
from support.faces import PEOPLE, photo, photos, scene

BLANK = np.zeros((1, 3, 64, 64), np.float32)


@pytest.fixture
def cache(tmp_path, monkeypatch, use_models):
    use_models(YUNET)
    monkeypatch.setenv("REGUISE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def batch(picture):
    return picture[None].transpose(0, 3, 1, 2).astype(np.float32)


def test_sface_in_integers_describes_faces_as_the_original_does(neural):
    ours, original = Embedding(prepared(SFACE)), Network(SFACE.path)
    for person in PEOPLE:
        sighting = neural.sight(photo(person))
        assert np.vdot(ours(sighting.crop), unit(original(batch(sighting.crop)))) > 0.995


def test_the_rewritten_antispoof_model_is_the_same_function(use_models):
    use_models(MINIFASNET)
    view = batch(cv2.resize(scene("s10"), (80, 80)))
    np.testing.assert_allclose(prepared(MINIFASNET)(view), Network(MINIFASNET.path)(view), atol=1e-3)


@pytest.mark.parametrize("model", [SFACE, MINIFASNET, CAMPLUS], ids=lambda model: model.name)
def test_each_rewritten_graph_gives_the_stored_outputs(cache, use_models, caplog, model):
    use_models(model)
    prepared(model)
    assert "runs as it is" not in caplog.text


@pytest.mark.parametrize(
    ("model", "name", "mistake"),
    [
        pytest.param(CAMPLUS, "speaker_rewriting.SEGMENT", 50, marks=pytest.mark.sweep),
        (MINIFASNET, "rewriting.Rewriter.prelu", lambda self, node: self.add("Relu", node.input[:1])),
        (SFACE, "rewriting.LARGEST_WEIGHT", 2),
    ],
    ids=["slightly wrong", "unloadable", "badly rounded"],
)
def test_the_plain_graph_is_used_if_the_rewritten_one_differs(
    cache, use_models, monkeypatch, caplog, model, name, mistake
):
    use_models(model)
    monkeypatch.setattr(f"reguise.models.{name}", mistake)
    found, plain = (fingerprint(network, model.trial_input) for network in (prepared(model), Network(model.path)))
    np.testing.assert_allclose(found, plain, atol=1e-3)
    assert "runs as it is" in caplog.text


def test_our_reading_of_yunet_agrees_with_opencvs(neural):
    frame = scene("s12", zoom=1.5, at=(0.3, 0.6))
    theirs = cv2.FaceDetectorYN.create(str(YUNET.path), "", (640, 480)).detect(frame)[1][0]
    face = neural.sight(frame).face
    np.testing.assert_allclose(face.landmarks.ravel(), theirs[4:14], atol=6)
    np.testing.assert_allclose(face.box, theirs[:4], atol=12)


DAMAGE = {
    "emptied": lambda content: b"",
    "cut off": lambda content: content[:5000],
    "a zeroed block": lambda content: content[:81920] + bytes(4096) + content[86016:],
    "one bit": lambda content: content[:81920] + bytes([content[81920] ^ 1]) + content[81921:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_model_is_prepared_once_and_again_if_its_copy_is_damaged(cache, damage):
    first = prepared(YUNET)(BLANK)
    (kept,) = cache.iterdir()
    written = kept.stat().st_mtime_ns
    prepared(YUNET)
    assert kept.stat().st_mtime_ns == written
    kept.write_bytes(damaged := DAMAGE[damage](kept.read_bytes()))
    np.testing.assert_array_equal(prepared(YUNET)(BLANK), first)
    assert kept.read_bytes() != damaged


def test_one_models_copy_cannot_stand_in_for_anothers(cache):
    prepared(YUNET)
    (yunets,) = cache.iterdir()
    prepared(SFACE)
    (sfaces,) = set(cache.iterdir()) - {yunets}
    shutil.copyfile(sfaces, yunets)
    assert prepared(YUNET)(BLANK).shape[-1] == 16


@pytest.mark.parametrize("opened", ["file", "folder", "owner"])
def test_a_cache_that_someone_else_can_write_is_not_read(cache, monkeypatch, opened):
    prepared(YUNET)
    (kept,) = cache.iterdir()
    if opened != "owner":
        (kept if opened == "file" else cache).chmod(0o777)
    elif os.geteuid() == 0:
        os.chown(kept, 12345, -1)
    else:
        monkeypatch.setattr(os, "geteuid", lambda: kept.stat().st_uid + 1)
    monkeypatch.setattr("reguise.models.prepared._rewritten", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        prepared(YUNET)


def test_a_model_is_prepared_by_its_entry_and_not_by_its_name(cache):
    assert prepared(dataclasses.replace(YUNET, name="YuNet 2"))(BLANK).shape[-1] == 16


def test_a_model_runs_where_no_cache_can_be_written(cache):
    cache.write_text("not a folder")
    assert prepared(YUNET)(BLANK).shape == (1, 64 + 16 + 4, 16)


@pytest.mark.parametrize("cached", [False, True])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_model_is_named_and_never_used(cache, tmp_path, monkeypatch, damage, cached):
    if cached:
        prepared(YUNET)
    for model in (YUNET, SFACE):
        (tmp_path / model.file).write_bytes(DAMAGE[damage](model.path.read_bytes()))
    monkeypatch.setenv("REGUISE_MODELS", str(tmp_path))
    for model in (YUNET, SFACE):
        assert model.state() is ModelState.DAMAGED
        with pytest.raises(ModelError, match=f"{model.file} is damaged"):
            prepared(model)


@pytest.mark.parametrize("lost", ["face-neural-1.npy", "face-neural-1.npy.sha256", None])
def test_every_parameter_file_is_checked(tmp_path, monkeypatch, lost):
    assert parameters.check_all() >= 9
    monkeypatch.setattr(parameters, "PARAMETERS", copy := shutil.copytree(parameters.PARAMETERS, tmp_path / "copy"))
    if lost:
        (copy / lost).unlink()
    else:
        (copy / "face-neural-1.npy").write_bytes(bytes(1152))
    with pytest.raises(ModelError, match=r"face-neural-1\.npy is damaged or missing"):
        parameters.check_all()


def test_describing_a_photo_imports_no_heavy_library():
    script = (
        "import sys; from reguise.engines import acquire, base, catalogue;"
        "acquire.acquire(catalogue.load_engine('face-builtin'), sys.argv[1:], base.Purpose.VERIFY);"
        "print(*{'scipy', 'sklearn', 'av', 'onnx', 'torch', 'matplotlib'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script, photos("s10")[0]], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == ""
