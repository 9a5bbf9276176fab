"""Windows and macOS, through keyring's own backends with the system's calls stood in for."""

import sys
from types import SimpleNamespace

import pytest
from keyring.backends import Windows, macOS

from reguise.errors import KeyringUnavailable
from reguise.storage.keyring_vault import KeyringVault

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
    KeyringVault().put({"one": bytes(32)})
    assert written == [LOCAL_MACHINE]


def test_a_full_credential_store_is_explained(win32cred):
    class Full(Exception):
        winerror, funcname = 8, "CredWrite"

    def refuse(*_):
        raise Full

    win32cred.CredWrite = refuse
    with pytest.raises(KeyringUnavailable, match="credential store is full"):
        KeyringVault().put({"one": bytes(32)})


def test_a_refused_keychain_prompt_is_explained(monkeypatch):
    def refuse(*_):
        raise PermissionError

    api = SimpleNamespace(find_generic_password=refuse, NotFound=KeyError, KeychainDenied=PermissionError)
    monkeypatch.setattr(macOS, "api", api, raising=False)
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(KeyringUnavailable, match="Always Allow"):
        KeyringVault().get("one")
