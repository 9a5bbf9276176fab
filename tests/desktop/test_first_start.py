import os
import shutil
import socket
import tempfile
from pathlib import Path

from PySide6.QtWidgets import QAbstractButton, QProgressBar

from reguise import Station
from reguise.models.catalogue import SFACE, YUNET
from reguise_desktop import jobs
from support.faces import scene
from support.stations import FACES, PASSPHRASE, enroll, verify
from support.windows import OPERATOR, unnamed, until


def test_a_newcomer_gets_from_the_first_start_to_a_verified_person(start, keyring, neural, film, tmp_path, monkeypatch):
    (offered := tmp_path / "usb stick").mkdir()
    for model in (YUNET, SFACE):
        shutil.copy(model.path, offered)
    monkeypatch.setenv("REGUISE_MODELS", str(tmp_path / "models"))
    film(scene("s10"))
    user = start()
    user.clicks("Set up this station")
    user.sees("Recommended")
    assert not unnamed(user.window)
    user.clicks("Continue")
    user.types_twice("Operator passphrase", OPERATOR)
    user.clicks("Continue")
    user.sees("Real attempts turned away")
    user.clicks("Import from a folder…")
    user.chooses_path(offered)
    user.sees("Still missing: MiniFASNet, CAM++")
    user.clicks("Go on with the built-in engines")
    user.sees("The camera works.")
    user.sees("No microphone was found")
    assert not unnamed(user.window)
    user.clicks("Finish", "Enrol someone")
    user.types("Name", "Ada")
    user.clicks("This person agrees", "Use the camera")
    user.sees("With face-neural")
    user.clicks("Choose files…")
    user.chooses_path(FACES[0].probes[0])
    user.sees("This is Ada.")
    assert Station.keys_in() == "os"
    assert Station().has_operator_passphrase()


def test_a_download_shows_progress_can_be_cancelled_while_it_stalls_and_installs_nothing(start, station, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as hub:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("reguise_desktop.settings.models.MODELS", [YUNET])
        user = start()
        user.goes_to("settings")
        user.clicks("Models", "Download (0 MB)")
        hub.settimeout(60)
        with hub.accept()[0] as download:
            download.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + bytes(YUNET.size - 1))
            bar = user.find(QProgressBar, "Progress")
            until(lambda: bar.value() > bar.maximum() / 3)
            user.clicks("Cancel")
            user.sees("Cancelled")
    assert jobs.stop_all(60)
    assert not list(YUNET.path.parent.iterdir())


def test_with_no_keyring_the_keys_go_in_a_vault_which_the_next_start_asks_for(start):
    user = start()
    user.clicks("Set up this station")
    user.sees("Not available")
    user.types("Vault passphrase", PASSPHRASE)
    user.types("Vault passphrase, again", "a slip of the hand", enter=True)
    user.sees("The two entries differ")
    assert Station.keys_in() is None
    user.types("Vault passphrase, again", PASSPHRASE, enter=True)
    user.clicks("Not now", "Go on with the built-in engines", "Finish")
    user.sees("Nobody is enrolled yet")
    user.window.close()

    user = start()
    user.types("Vault passphrase", "not the passphrase", enter=True)
    user.sees("not the vault's passphrase")
    user.types("Vault passphrase", PASSPHRASE, enter=True)
    user.sees("Nobody is enrolled yet")


def test_sample_media_needs_no_device_keyring_or_model_and_leaves_nothing(start, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    user = start()
    user.clicks("Try with sample media", "Verify: voice", "Try their own recording")
    user.sees("Accepted")
    user.clicks("Try someone else's")
    user.sees("Rejected")
    user.goes_to("enrol")
    user.clicks("This person agrees", "Use sample media", "Test with sample media")
    user.sees("Accepted")
    user.clicks("Leave the sample station")
    user.sees("Welcome to Reguise")
    assert not list(scratch.iterdir())
    assert not Path(os.environ["REGUISE_HOME"]).exists()


def test_a_backup_made_in_the_window_sets_up_another_machine(start, station, keyring, tmp_path, monkeypatch):
    enroll(station, "Ada")
    user = start()
    user.goes_to("settings")
    user.clicks("Back up…")
    user.chooses_path(tmp_path / "all.backup")
    user.types_twice("The backup's passphrase", OPERATOR)
    user.clicks("Back up")
    user.sees("Backed up 1 enrolment")
    user.window.close()

    monkeypatch.setenv("REGUISE_HOME", str(tmp_path / "another machine"))
    user = start()
    user.clicks("Restore a backup…")
    user.chooses_path(tmp_path / "all.backup")
    user.types("The backup's passphrase", OPERATOR, enter=True)
    user.clicks("Continue", "Not now", "Go on with the built-in engines", "Finish")
    user.sees("1 person")
    assert verify(Station(), "Ada")


def test_a_station_whose_keyring_is_away_says_so_and_opens_when_it_is_back(start, keyring, monkeypatch):
    enroll(Station.init(), "Ada")
    with monkeypatch.context() as away:
        away.setenv("DBUS_SESSION_BUS_ADDRESS", f"{keyring}-gone")
        user = start()
        user.sees("The station cannot be opened")
        again = user.find(QAbstractButton, "Try again")
    again.click()
    user.sees("1 person")
