"""A real gnome-keyring, on a D-Bus session of its own."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

if sys.platform == "linux":
    import secretstorage
    from jeepney import DBusErrorResponse
    from jeepney.io.blocking import open_dbus_connection

from support.stations import sql

# With no service folders, the bus starts nothing by itself, so no prompt can appear on the user's screen.
BUS = """<busconfig><type>session</type><listen>unix:path={socket}</listen><auth>EXTERNAL</auth>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>"""
# gnome-keyring can abort when a client dies during a call. A desktop starts it again, and so does this.
KEYRING = """trap 'kill $!; wait; exit' TERM
until printf secret | gnome-keyring-daemon --foreground --unlock --components=secrets & wait $!; do sleep 0.1; done"""


@contextmanager
def running_keyring():
    """Yield the DBUS_SESSION_BUS_ADDRESS of an empty, unlocked keyring."""
    with tempfile.TemporaryDirectory() as home, ExitStack() as daemons:
        address, config = f"unix:path={home}/bus", Path(home, "bus.conf")
        config.write_text(BUS.format(socket=f"{home}/bus"))
        env = {"PATH": os.environ["PATH"], "HOME": home, "XDG_RUNTIME_DIR": home, "DBUS_SESSION_BUS_ADDRESS": address}

        def start(*command):
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            daemon = daemons.enter_context(subprocess.Popen(command, env=env, **pipes))
            daemons.callback(daemon.terminate)
            return daemon

        start("dbus-daemon", f"--config-file={config}", "--nofork", "--print-address").stdout.readline()
        start("sh", "-c", KEYRING)
        wait_for(address)
        yield address


def wait_for(address):
    deadline = time.monotonic() + 60
    while not _ready(address):
        assert time.monotonic() < deadline, "gnome-keyring did not start"
        time.sleep(0.05)


@contextmanager
def collection(address):
    with closing(open_dbus_connection(address)) as bus:
        yield secretstorage.Collection(bus)


def entries(address):
    """The text of each entry, by its name."""
    with collection(address) as keyring:
        items = keyring.get_all_items()
        return {item.get_attributes()["service"].removeprefix("reguise-"): item.get_secret().decode() for item in items}


def key_names(address, folder):
    """For each secret in the keyring, the name of the station's key that it opens, or else a name of its own."""
    known = {}
    if (folder / "keyring.db").exists():
        query = "SELECT shelf || '-' || side, slot, keys.name FROM keys JOIN shelves ON shelf=shelves.name"
        known = {(entry, slot): name for entry, slot, name in sql(folder, query, file="keyring.db")}
    return {
        known.get((entry, at // 40), f"{entry}/{at}")
        for entry, text in entries(address).items()
        for at in range(0, len(text), 40)
        if text[at : at + 40].strip("0")
    }


def empty(address):
    wait_for(address)
    with collection(address) as keyring:
        for item in list(keyring.get_all_items()):
            item.delete()


def _ready(address):
    try:
        with collection(address) as keyring:
            return not keyring.is_locked()
    except (secretstorage.SecretStorageException, DBusErrorResponse):
        return False
