"""Check a .deb on a machine that boots. This is for releases: under emulation it takes half an hour or more.

    python packaging/debian/release/check.py FOLDER [--package DEB] [--keep] [CHECK...]

Run it as root, in the checkout's environment, with mmdebstrap, qemu-system-x86, ovmf and swtpm installed. `--package`
builds a new guest in FOLDER, where screenshots go too. The checks run in the order below, and each may be run again
alone once those before it have run. `--keep` leaves the guest running for the next command.
"""

import argparse
import re
import shlex
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path

from guest import HEIGHT, PASSWORD, WIDTH, Guest

PIN, NUMBER, OPERATOR = "482913", "42", "the operator of the check"
TALK = "python3 /opt/rig/talk.py"
SUDO = f"{TALK} 'password for={PASSWORD}' -- sudo id -un"
PROMPT = re.compile("(Turn|Tilt) your head")
ON_KIOSK = "DISPLAY=:50 XAUTHORITY=/var/lib/reguise/.Xauthority"
ON_GREETER = "DISPLAY=:0 XAUTHORITY=/run/lightdm/root/:0"
ON_VISIT = "DISPLAY=:51 XAUTHORITY=/run/reguise/visit/own"
CHECKS: dict[str, Callable[[Guest], None]] = {}


def check(function: Callable[[Guest], None]) -> None:
    CHECKS[function.__name__.replace("_", "-")] = function


@check
def login(guest: Guest) -> None:
    made = guest.sh("reguise init --keys tpm --json | tee /root/made.json")
    assert "recovery_passphrase" in made
    guest.sh("reguise enroll Ada --face /opt/rig/frames/ada.png")
    assert "account ada" in guest.sh("reguise edit Ada --account ada")
    guest.sh("reguise login enable --yes && reguise login check")
    guest.sh("systemctl stop reguise-login")
    assert "password for" in at_console(guest, SUDO)
    guest.sh("! systemctl is-active reguise-login && test ! -e /run/reguise-login")


@check
def sudo(guest: Guest) -> None:
    sit(guest)
    said = at_console(guest, SUDO)
    assert (bool(PROMPT.search(said)), "password for" in said, "root" in said) == (True, False, True)


@check
def sudo_refusals(guest: Guest) -> None:
    sit(guest)
    assert "Look at" not in at_console(guest, SUDO, on_screen=False)
    guest.sh("passwd --lock ada")
    said = at_console(guest, f"{TALK} 'password for=^C' -- sudo id -un")
    guest.sh("passwd --unlock ada")
    assert ("password for" in said, "Look at" in said) == (True, False)
    assert "root" in at_console(guest, f"{TALK} 'Look at=^C' 'password for={PASSWORD}' -- sudo id -un")
    guest.sh("systemctl stop rig-camera")
    assert re.search("camera.*password for", said := at_console(guest, SUDO), re.DOTALL)
    assert "no face" not in said
    sit(guest, still=True)
    said = at_console(guest, SUDO)
    assert ("password for" in said, "not recognised" in said) == (True, False)
    sit(guest, "stranger")
    assert re.search("not recognised.*password for", at_console(guest, SUDO), re.DOTALL)


@check
def ssh(guest: Guest) -> None:
    """To the guest itself, while Ada is also on its screen."""
    sit(guest)
    answers = f"'s password={PASSWORD}' 'password for={PASSWORD}'"
    said = at_console(guest, f"{TALK} {answers} -- ssh -t -o StrictHostKeyChecking=no localhost sudo id -un")
    assert ("password for" in said, "root" in said, "Look at" in said) == (True, True, False)


@check
def lightdm_and_lock_screen(guest: Guest) -> None:
    sit(guest)
    session = "touch ~/in; until [ -e ~/lock ]; do sleep 1; done; xsecurelock -- touch ~/locked; touch ~/out; sleep 1d"
    guest.sh(f"cd ~ada; rm -f in lock locked out; echo '{session}' >.xsession; systemctl restart lightdm")
    guest.wait_until(f"{ON_GREETER} xwininfo -root -tree | grep -q 'greeter.*1280x800'")
    time.sleep(20)
    for name, start, done in (("lightdm", "ada\n", "in"), ("lock-screen", " ", "out")):
        if name == "lock-screen":
            guest.sh("touch ~ada/lock")
            guest.wait_until("test -e ~ada/locked")
        guest.sh("rm -f /run/rig/frame")
        guest.type(start)
        guest.wait_until("grep -qv /0_0 /run/rig/frame")
        guest.photograph(name)
        if name == "lightdm":  # Its greeter waits for a click on Log In, once the camera is off again.
            guest.wait_until("! ls -l /proc/$(systemctl show --value -p MainPID reguise-login)/fd | grep /dev/video")
            time.sleep(20)
            guest.click(736, 458)
        guest.wait_until(f"test -e ~ada/{done}")


@check
def kiosk_install(guest: Guest) -> None:
    guest.sh(f"echo {OPERATOR} | reguise kiosk install --yes")
    guest.sh(f"echo {PIN} | reguise kiosk manage enroll Bo --pin --number {NUMBER}")
    guest.sh("systemctl start reguise-kiosk")
    await_kiosk(guest)
    guest.photograph("kiosk")


@check
def kiosk_holds(guest: Guest) -> None:
    await_kiosk(guest)
    guest.press("alt-sysrq-r", "ctrl-alt-f2", "ctrl-alt-backspace", "ctrl-alt-delete")
    time.sleep(10)
    assert guest.sh("cat /sys/class/tty/tty0/active") == "tty1\n"
    settings = guest.sh(f"{ON_KIOSK} xset q")
    assert re.search(r"timeout:\s+0 ", settings)
    assert not re.search("(Standby|Suspend|Off): [1-9]", settings)


@check
def visit(guest: Guest) -> None:
    admit(guest)
    guest.wait_until(f"{ON_VISIT} xwininfo -root -tree | grep -q 'Firefox.* {WIDTH}x{HEIGHT}+0+0'")
    time.sleep(60)
    guest.photograph("visit")
    as_visitor = """pid=$(systemctl show --value -p MainPID reguise-visit)
        visitor() { nsenter -t $pid -m setpriv --reuid $(stat -c %u /proc/$pid) --regid 65534 --clear-groups "$@"; }
        export DISPLAY=:51 XAUTHORITY=/run/reguise-visit/own\n"""
    guest.sh(f"{as_visitor} visitor setxkbmap fr; visitor touch /tmp/trace /dev/shm/trace /run/reguise-visitor/trace")
    forbidden = "xset -display :50 q || ls /var/lib/reguise || ls /run/reguise || ls /dev/video0 || ls /dev/tpmrm0"
    guest.sh(f"{as_visitor} ! visitor sh -c '{forbidden}'")
    guest.press("caps_lock")
    guest.wait_until(f"{ON_VISIT} xset q | grep -q 'Caps Lock: *on'")
    bar = guest.sh(f"{ON_KIOSK} xwininfo -root -tree | grep 'Reguise visit'")
    width, height, left, top = map(int, re.findall(r"(\d+)x(\d+)\+(\d+)\+(\d+)", bar)[0])
    guest.click(left + width - 40, top + height // 2)  # Sign out.
    guest.wait_until("test ! -e /run/reguise/visit")
    time.sleep(10)
    assert "fr" not in guest.sh(f"{ON_KIOSK} setxkbmap -query | grep layout")
    assert re.search(r"Caps Lock:\s+off", guest.sh(f"{ON_KIOSK} xset q"))
    assert not guest.sh("find /tmp /dev/shm /run -name trace; ps -eo comm | grep -E 'firefox|Xephyr|matchbox' || true")
    assert "reguise" not in guest.sh("systemctl --failed")


@check
def power_cut(guest: Guest) -> None:
    """In the middle of a visit."""
    admit(guest)
    guest.cut_power()
    guest.boot()
    await_kiosk(guest)
    guest.sh("! systemctl is-active lightdm reguise-visit")
    admit(guest)
    assert guest.sh("reguise kiosk manage log").count("accepted") >= 2


@check
def upgrade(guest: Guest) -> None:
    """`Guest.build` unpacks the package over itself. This is what then happens on a running system."""
    kiosk = "systemctl show -p MainPID reguise-kiosk"
    before = guest.sh(f"echo '# old' >>/usr/local/libexec/reguise-kiosk; {kiosk}")
    assert not guest.sh("/usr/lib/reguise/bin/python3 -I -m reguise.system upgraded")
    guest.sh("! grep '# old' /usr/local/libexec/reguise-kiosk")
    await_kiosk(guest)
    assert guest.sh(kiosk) != before
    guest.sh("! systemctl is-active lightdm")


@check
def kiosk_exit(guest: Guest) -> None:
    """SIGTERM ends the kiosk as the operator's passphrase does."""
    guest.sh("kill -KILL $(pgrep -u reguise -f 'reguise_desktop kiosk$')")
    time.sleep(20)
    await_kiosk(guest)
    guest.sh("kill $(pgrep -u reguise -f 'reguise_desktop kiosk$')")
    guest.wait_until("systemctl is-active --quiet lightdm")
    assert "reguise" not in guest.sh("systemctl --failed")


@check
def kiosk_window(guest: Guest) -> None:
    guest.wait_until(f"{ON_GREETER} xset q")
    guest.sh(f"systemd-run --collect --unit rig-window env {ON_GREETER} reguise kiosk manage")
    # Qt also has a hidden window of that name, which has no class.
    window = f"$({ON_GREETER} xwininfo -root -tree | awk '/\\(.reguise. .Reguise.\\)/ {{print $1; exit}}')"
    guest.wait_until(f"{ON_GREETER} xwininfo -id {window} | grep -q IsViewable")
    guest.photograph("window")
    guest.sh("systemctl stop rig-window")


@check
def boot_state(guest: Guest) -> None:
    guest.sh("sync")
    guest.cut_power()
    guest.change_boot_state()
    guest.boot()
    assert "boot-state-changed" in guest.sh("reguise list --json", may_fail=True)
    guest.wait_until("systemctl is-active --quiet lightdm")  # The kiosk cannot open its station either.
    guest.sh("! systemctl restart reguise-login")
    assert "password for" in at_console(guest, SUDO)
    guest.sh("systemctl stop reguise-login")
    recovery = "import json; print(json.load(open('/root/made.json'))['recovery_passphrase'])"
    guest.sh(f'python3 -c "{recovery}" | reguise recover')
    assert "Ada" in guest.sh("reguise list")


@check
def purge(guest: Guest) -> None:
    stations = "find /root/.local/share/reguise/station /var/lib/reguise/.local/share/reguise/station -name '*.db'"
    guest.sh("systemctl stop reguise-login; rm -rf /run/systemd/system/reguise-login.service.d")
    before = guest.sh(f"{stations} -exec sha256sum {{}} +")
    guest.sh("dpkg --purge reguise")
    assert guest.sh(f"{stations} -exec sha256sum {{}} +") == before
    assert not guest.sh("find /usr /etc /run -name '*reguise*' ! -path /etc/reguise ! -empty")
    guest.sh("! grep reguise /etc/pam.d/*")
    assert "root" in at_console(guest, SUDO)


def at_console(guest: Guest, command: str, *, on_screen: bool = True) -> str:
    """Run a command in a new session of Ada's, on a console that no login program waits at."""
    seat = "org.freedesktop.login1 /org/freedesktop/login1/seat/seat0 org.freedesktop.login1.Seat"
    session = "-p PAMName=login -p TTYPath=/dev/tty9 -p StandardInput=tty -p StandardOutput=truncate:/run/rig/said"
    return guest.sh(f"""busctl call {seat} SwitchTo u {9 if on_screen else 10}
        systemd-run --quiet --wait --collect --uid ada {session} {shlex.join(["sh", "-c", command])} || true
        cat /run/rig/said""")


def sit(guest: Guest, who: str = "ada", *, still: bool = False) -> None:
    """Put a head at the camera. The service and the client are first given time limits that an emulator can meet."""
    guest.sh(f"""echo {who} >/run/rig/who; echo {who}/0_0 >/run/rig/frame
        {"touch" if still else "rm -f"} /run/rig/still
        sed -i -E 's/^(SILENT|MOST)_SECONDS = .*/\\1_SECONDS = 900/' /usr/local/libexec/reguise-login
        if mkdir /run/systemd/system/reguise-login.service.d 2>/dev/null; then
            printf '%s\\n' [Service] ExecStart= 'ExecStart=/usr/lib/reguise/bin/python3 -I /opt/rig/slow_service.py' \\
                >/run/systemd/system/reguise-login.service.d/rig.conf
            systemctl daemon-reload; systemctl stop reguise-login
        fi
        systemctl start rig-camera reguise-login""")


def await_kiosk(guest: Guest) -> None:
    guest.wait_until(f"{ON_KIOSK} xwininfo -name 'Reguise kiosk' 2>&1 | grep -q IsViewable")
    time.sleep(15)


def admit(guest: Guest) -> None:
    await_kiosk(guest)
    guest.press("esc")
    guest.type(f"{NUMBER}\n")
    time.sleep(12)
    guest.type(f"{PIN}\n")
    guest.wait_until("systemctl is-active --quiet reguise-visit")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--package", type=Path)
    parser.add_argument("--keep", action="store_true")
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=", ".join(CHECKS))
    options = parser.parse_intermixed_args()
    if unknown := set(options.checks) - set(CHECKS):
        parser.error(f"There is no check {unknown.pop()}.")
    guest, failures = Guest(options.folder), 0
    if options.package:
        guest.build(options.package)
    try:
        for name in options.checks or CHECKS:
            try:
                guest.boot()
                CHECKS[name](guest)
                print(f"PASSED {name}", flush=True)
            except (AssertionError, OSError):
                traceback.print_exc()
                guest.photograph(f"{name}-failed")
                print(f"FAILED {name}", flush=True)
                failures += 1
    finally:
        if not options.keep:
            guest.sh("sync")
            guest.cut_power()
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
