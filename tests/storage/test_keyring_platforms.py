"""Windows and macOS, through keyring's own backends with the system's calls stood in for."""

import sys
from types import SimpleNamespace

import pytest
from keyring.backends import Windows, macOS

from reguise.errors import KeyringUnavailable
from reguise.storage.keyring_vault import KeyringVault
from reguise.storage.os_keyring import OsKeyring

LOCAL_MACHINE, ENTERPRISE = 2, 3


@pytest.fixture
def win32cred(monkeypatch):
    calls = SimpleNamespace(
        CRED_TYPE_GENERIC=1, CRED_PERSIST_LOCAL_MACHINE=LOCAL_MACHINE, CRED_PERSIST_ENTERPRISE=ENTERPRISE
    )
    calls.CredRead = lambda **_: {}
    monkeypatch.setattr(Windows, "win32cred", calls, raising=False)
    monkeypatch.setattr(Windows, "missing_deps", False)
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.Windows.WinVaultKeyring")
    return calls


def test_windows_keeps_keys_on_this_machine(win32cred):
    written = []
    win32cred.CredWrite = lambda credential, _flags: written.append(credential["Persist"])
    OsKeyring().put("one", "text")
    assert written == [LOCAL_MACHINE]


def test_ten_thousand_people_with_a_face_and_a_voice_fit_on_windows(win32cred, monkeypatch, tmp_path):
    class NotFound(Exception):
        winerror, funcname = 1168, "CredRead"

    held = {}

    def read(TargetName, **_):
        if TargetName not in held:
            raise NotFound
        return held[TargetName]

    def write(credential, _flags):
        blob = credential["CredentialBlob"].encode("utf-16-le")
        assert credential["TargetName"] not in held
        assert len(blob) <= 2560
        assert len(held) < 1400
        held[credential["TargetName"]] = {**credential, "CredentialBlob": blob}

    monkeypatch.setattr(Windows, "pywintypes", SimpleNamespace(error=NotFound), raising=False)
    win32cred.CredRead, win32cred.CredWrite = read, write
    win32cred.CredDelete = lambda TargetName, **_: held.pop(TargetName)
    vault, keys = KeyringVault(tmp_path), {str(number): number.to_bytes(96) for number in range(20_000)}
    vault.put(keys)
    vault.delete(gone := list(keys)[::3])
    vault.put({f"new {name}": keys.pop(name) for name in gone})
    with vault.reader() as get:
        assert (all(get(name) == key for name, key in keys.items()), any(map(get, gone))) == (True, False)
    assert len(held) == 646


def test_a_full_credential_store_is_explained(win32cred):
    class Full(Exception):
        winerror, funcname = 8, "CredWrite"

    def refuse(*_):
        raise Full

    win32cred.CredWrite = refuse
    with pytest.raises(KeyringUnavailable, match="credential store is full"):
        OsKeyring().put("one", "text")


def test_a_refused_keychain_prompt_is_explained(monkeypatch):
    def refuse(*_):
        raise PermissionError

    api = SimpleNamespace(find_generic_password=refuse, NotFound=KeyError, KeychainDenied=PermissionError)
    monkeypatch.setattr(macOS, "api", api, raising=False)
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(KeyringUnavailable, match="Always Allow"):
        OsKeyring().get("one")
