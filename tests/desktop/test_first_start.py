import os
import re
import shutil
import socket
import tempfile
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QProgressBar

from reguise.frontend import Modality, Station, choices, miss_rate, obstacle
from reguise.models.catalogue import MODELS, SFACE, YUNET
from reguise_desktop import jobs
from support.faces import scene
from support.stations import FACES, PASSPHRASE, PIN, SAMPLES, enroll, verify
from support.windows import OPERATOR, unnamed, until


def test_a_newcomer_gets_from_the_first_start_to_a_verified_person(start, keyring, neural, film, tmp_path, monkeypatch):
    (offered := tmp_path / "usb stick").mkdir()
    for model in (YUNET, SFACE):
        shutil.copy(model.path, offered)
    monkeypatch.setenv("REGUISE_MODELS", str(tmp_path / "models"))
    film(scene("s10"))
    user = start()
    user.clicks("Set up this station", "Continue")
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
    user.drops(user.prepares("Ada"), FACES[0].enrolment)
    user.sees("Ada is enrolled")
    user.clicks("Choose files…")
    user.chooses_path(FACES[0].probes[0])
    user.sees("This is Ada.")
    assert (Station.keys_in(), Station().person("Ada").face.engine) == ("os", "face-neural")
    assert Station().has_operator_passphrase()


def test_back_changes_any_answer_since_nothing_is_made_before_the_end(start, keyring, quick_argon2):
    user = start()
    user.clicks("Set up this station", "Back", "Set up this station", "Continue", "Continue")
    user.types_twice("Operator passphrase", OPERATOR)
    user.clicks("Continue", "Go on with the built-in engines")
    user.sees("Check the camera")
    user.clicks("Back", "Back", "Back", "Back", "Checking people here")
    assert Station.keys_in() is None
    user.clicks("Continue", "In a vault, under a passphrase")
    user.types_twice("Vault passphrase", PASSPHRASE)
    user.clicks("Continue", "Continue", "Go on with the built-in engines", "Finish")
    user.sees("Nobody is enrolled yet")
    made = Station(passphrase=PASSPHRASE)
    made.require_operator(OPERATOR, "A test.")
    assert (made.vault.name, made.settings().purpose) == ("passphrase", "verify")


@pytest.mark.parametrize("modality", ["Face", "Voice"])
def test_skipping_the_models_and_keeping_every_default_still_serves_a_kiosk(start, keyring, quick_argon2, modality):
    user = start()
    user.clicks("Set up this station", "Continue", "Continue", "Not now")
    best = choices(Modality(modality.lower()))
    user.find(QAbstractButton, "Go on with the built-in engines")
    assert {miss_rate(listing).removeprefix("about ") for listing in best} <= set(user.words().splitlines())
    user.clicks("Go on with the built-in engines", "Finish", "Enrol someone")
    user.names("Ada")
    user.agrees(modality)
    if user.find(QAbstractButton, "Protect with a PIN").isChecked():
        user.sees("The kiosk will not admit them without one.")
        user.types_twice("PIN", PIN)
    user.goes_on()
    user.drops(user.window.front.stage, SAMPLES[modality.lower()][0].enrolment)
    user.sees("Now test it.")
    assert obstacle(Station().person("Ada"), Station().settings()) is None


def test_a_keyring_that_goes_away_before_the_end_leads_back_to_the_keys(start, keyring, quick_argon2, monkeypatch):
    user = start()
    user.clicks("Set up this station", "Continue", "Continue", "Not now", "Go on with the built-in engines")
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"{keyring}-gone")
    user.clicks("Finish")
    user.sees("The station could not be set up")
    user.types_twice("Vault passphrase", PASSPHRASE)
    user.clicks("Continue", "Not now", "Go on with the built-in engines", "Finish")
    user.sees("What it does")
    assert Station.keys_in() == "passphrase"


def test_a_kiosk_keeps_its_keys_in_the_tpm_and_is_opened_by_the_passphrase_shown_once(start, tpm, quick_argon2):
    def writes_it_down():
        user.sees("Write down the recovery passphrase")
        QTest.keyClick(user.top, Qt.Key.Key_Escape)
        shown = re.search(r"(\w{5}-){4}\w{5}", user.words())[0]
        user.clicks("Print a recovery sheet…")
        user.reads_paper("Recovery sheet", shown)
        user.clicks("Close", "I have written it down", "Continue")
        return shown

    user = start()
    user.clicks("Set up this station", "Continue", "Continue", "Not now", "Go on with the built-in engines", "Finish")
    first = writes_it_down()
    user.sees("What it does")
    user.goes_to("settings")
    user.clicks("Backups", "Replace…", "Replace")
    second = writes_it_down()
    user.window.close()
    assert Station.keys_in() == "tpm"

    tpm.change_boot_state()
    user = start()
    user.sees("secure boot state has changed")
    user.clicks("Use the recovery passphrase…")
    for typed, words in ((first, "not this station's recovery passphrase"), (second, "Nobody is enrolled yet")):
        user.types("Recovery passphrase", typed, enter=True)
        user.sees(words)
    assert Station().people() == []


def test_a_download_shows_progress_can_be_cancelled_while_it_stalls_and_installs_nothing(start, station, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as hub:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("reguise.models.install.MODELS", [YUNET])
        user = start()
        user.goes_to("settings")
        user.clicks("Models", f"Download ({sum(model.size for model in MODELS) / 1e6:.0f} MB)")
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
    user.clicks("Set up this station", "Continue")
    user.sees("No keyring answers")
    user.types("Vault passphrase", PASSPHRASE)
    user.types("Vault passphrase, again", "a slip of the hand", enter=True)
    user.sees("The two entries differ")
    assert Station.keys_in() is None
    user.types("Vault passphrase, again", PASSPHRASE, enter=True)
    user.clicks("Not now", "Go on with the built-in engines", "Finish")
    user.sees("What it does")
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
    user.goes_on()
    user.agrees()
    user.clicks("Continue", "Use sample media", "Test with sample media")
    user.sees("Accepted")
    user.clicks("Leave the sample station")
    user.sees("Welcome to Reguise")
    assert not list(scratch.iterdir())
    assert not Path(os.environ["REGUISE_HOME"]).exists()


def test_a_backup_made_in_the_window_sets_up_another_machine(start, station, keyring, tmp_path, monkeypatch):
    enroll(station, "Ada")
    station.config("kiosk-require-pin", True)
    user = start()
    user.goes_to("settings")
    user.clicks("Backups", "Back up…")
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
    user.clicks("Continue", "Go on with the built-in engines")
    user.finds_rows("What the restore would do", "Add | Ada")
    user.sees("has come back as they were")
    assert Station().people() == []
    user.clicks("Restore")
    user.sees("1 person")
    assert verify(Station(), "Ada")
    assert Station().settings().kiosk_require_pin


def test_a_station_whose_keyring_is_away_says_so_and_opens_when_it_is_back(start, keyring, monkeypatch):
    enroll(Station.init(), "Ada")
    with monkeypatch.context() as away:
        away.setenv("DBUS_SESSION_BUS_ADDRESS", f"{keyring}-gone")
        user = start()
        user.sees("The station cannot be opened")
        again = user.find(QAbstractButton, "Try again")
    again.click()
    user.sees("1 person")
