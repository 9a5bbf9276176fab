"""Only the weights that the thresholds were measured with are ever installed."""

import contextlib
import dataclasses
import hashlib
import http.server
import os
import shutil
import threading
import time
from email.utils import formatdate

import onnx
import pytest

from reguise.errors import Cancelled, ModelError
from reguise.models import install
from reguise.models.catalogue import MINIFASNET, MODELS, SFACE, YUNET, ModelState

CONTENT = bytes(range(256)) * 1000
MODEL = dataclasses.replace(YUNET, size=len(CONTENT), sha256=hashlib.sha256(CONTENT).hexdigest())


@pytest.fixture
def hub(monkeypatch):
    """A hub on this machine, which like the real one redirects to where the file is.

    Set its `body` or `status`, or give `busy` the statuses and Retry-After or RateLimit headers that come first.
    """

    class Handler(http.server.BaseHTTPRequestHandler):
        body, status, busy = CONTENT, 200, iter(())

        def do_GET(self):
            if refusal := next(self.busy, None):
                self.send_response(refusal[0])
                self.send_header("RateLimit" if ";" in refusal[1] else "Retry-After", refusal[1])
                self.end_headers()
                return
            pinned = f"/{MODEL.repository}/resolve/{MODEL.revision}/{MODEL.file}"
            self.send_response({pinned: 302, "/storage": self.status}.get(self.path, 404))
            self.send_header("Location", "/storage")
            stored = self.path == "/storage"
            self.send_header("Content-Length", str(max(len(CONTENT), len(self.body)) if stored else 0))
            self.end_headers()
            with contextlib.suppress(ConnectionError):
                self.wfile.write(self.body if stored else b"")

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield Handler
        server.shutdown()


@pytest.fixture
def copy_of(use_models, monkeypatch, tmp_path):
    """Call with models to get a folder that holds them, while none is installed."""

    def copy(*models):
        use_models(*models)
        folder = tmp_path / "stick" / "nested"
        folder.mkdir(parents=True)
        for model in models:
            shutil.copyfile(model.path, folder / model.file)
        monkeypatch.setenv("REGUISE_MODELS", str(tmp_path / "models"))
        return folder

    return copy


def test_a_download_shows_progress_and_is_fetched_only_once(hub, cli, monkeypatch):
    shown = []
    install.download(MODEL, shown.append)
    assert (MODEL.path.read_bytes(), shown[-1], len(shown) > 2) == (CONTENT, 1, True)
    monkeypatch.setattr("reguise.models.install.MODELS", [MODEL])
    hub.status = 500
    assert cli("models", "download", "--json").json == {"installed": []}


@pytest.mark.parametrize(
    ("status", "body"),
    [(200, CONTENT[:-1]), (200, CONTENT[::-1]), (200, CONTENT * 2), (200, b"<html>Sign in</html>"), (403, b"")],
    ids=["cut off", "wrong", "too long", "a portal's page", "refused"],
)
def test_a_bad_download_leaves_nothing(hub, status, body):
    hub.status, hub.body = status, body
    with pytest.raises(ModelError, match="not the right file" if status == 200 else "Forbidden"):
        install.download(MODEL, lambda _: None)
    assert list(MODEL.path.parent.iterdir()) == []


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr(time, "sleep", (slept := []).append)
    return slept


@pytest.mark.parametrize(
    ("busy", "seconds"),
    [
        ([(429, "7")], 7),
        ([(429, '"resolvers";r=0;t=55')], 56),
        ([(503, '"resolvers";r=9;t=55')], 1),
        ([(503, ""), (500, "soon")], 3),
        ([(429, formatdate(0, usegmt=True))], 0),
    ],
)
def test_a_busy_hub_is_tried_again_when_it_says(hub, waits, busy, seconds):
    hub.busy = iter(busy)
    install.download(MODEL, lambda _: None)
    assert (MODEL.state(), sum(waits)) == (ModelState.OK, seconds)


@pytest.mark.parametrize(("busy", "seconds"), [([(503, "")] * 4, 7), ([(429, "86400")], 0), ([(404, "1")], 0)])
def test_a_download_does_not_wait_for_ever(hub, waits, busy, seconds):
    hub.busy = iter(busy)
    with pytest.raises(ModelError, match="cannot be downloaded"):
        install.download(MODEL, lambda _: None)
    assert sum(waits) == seconds


def test_a_failed_model_does_not_stop_the_next_and_a_damaged_one_is_replaced(hub, cli, monkeypatch):
    for module in ("models.install", "cli.models"):
        monkeypatch.setattr(f"reguise.{module}.MODELS", [SFACE, MODEL])
    MODEL.path.parent.mkdir()
    MODEL.path.write_bytes(CONTENT[::-1])
    assert [model["state"] for model in cli("models", "list", "--json").json["models"]] == ["missing", "damaged"]
    done = cli("models", "download", "--json")
    assert (done.code, done.json["installed"], done.json["missing"]) == (5, ["YuNet"], ["SFace"])


def test_every_model_is_pinned_to_a_commit():
    assert {len(bytes.fromhex(model.revision)) for model in MODELS} == {20}


def test_an_imported_export_is_damaged_by_any_change(copy_of):
    path = copy_of(MINIFASNET) / MINIFASNET.file
    model = onnx.load(path)
    model.doc_string = "Another export"
    onnx.save(model, path)
    install.import_folder(path.parent)
    assert MINIFASNET.state() is ModelState.OK
    MINIFASNET.path.write_bytes(path.read_bytes().replace(b"Another", b"another"))
    assert MINIFASNET.state() is ModelState.DAMAGED


def test_a_cancelled_download_leaves_nothing(hub):
    def cancel(_done):
        raise Cancelled

    with pytest.raises(Cancelled):
        install.download(MODEL, cancel)
    assert list(MODEL.path.parent.iterdir()) == []


def test_a_hub_that_refuses_is_answered_with_the_way_round_it(hub, cli):
    hub.status = 403
    done = cli("models", "download")
    assert (done.code, "reguise models import" in done.err) == (5, True)


def test_a_failure_at_the_hub_itself_names_the_hosts_for_a_firewall(hub, monkeypatch):
    hub.status = 403
    monkeypatch.setattr(install, "HUB", os.environ["HF_ENDPOINT"])
    with pytest.raises(ModelError, match=r"huggingface\.co and \*\.hf\.co"):
        install.download(MODEL, lambda _: None)


def test_an_installers_model_is_used_and_if_it_is_damaged_a_download_goes_beside_the_users(hub, monkeypatch, tmp_path):
    monkeypatch.setattr("sys.prefix", str(tmp_path / "program"))
    (carried := tmp_path / "program/models" / MODEL.file).parent.mkdir(parents=True)
    carried.write_bytes(CONTENT)
    assert (MODEL.path, MODEL.state()) == (carried, ModelState.OK)
    carried.write_bytes(b"damaged")
    install.download(MODEL, lambda _: None)
    assert (MODEL.path.parent, MODEL.state(), carried.read_bytes()) == (tmp_path / "models", ModelState.OK, b"damaged")


def test_an_import_finds_models_under_any_name_and_says_what_is_still_missing(copy_of, cli):
    folder = copy_of(YUNET, SFACE)
    (folder / SFACE.file).rename(folder / "Renamed (1).ONNX")
    done = cli("models", "import", folder.parent, "--json")
    assert done.json == {"installed": ["YuNet", "SFace"], "missing": ["MiniFASNet", "CAM++"], "problems": []}
    assert [model["installed"] for model in cli("models", "list", "--json").json["models"]] == [
        True,
        True,
        False,
        False,
    ]


def test_another_export_of_the_same_weights_is_imported(copy_of):
    assert install.import_folder(copy_of(*MODELS)).models == list(MODELS)


def test_a_model_with_other_weights_is_refused(copy_of, cli):
    path = copy_of(MINIFASNET) / MINIFASNET.file
    model = onnx.load(path)
    largest = max(model.graph.initializer, key=lambda tensor: len(tensor.raw_data))
    largest.raw_data = (onnx.numpy_helper.to_array(largest) * 1.1).tobytes()
    onnx.save(model, path)
    done = cli("models", "import", path.parent)
    assert (done.code, "not the MiniFASNet" in done.err, MINIFASNET.installed) == (5, True, False)
