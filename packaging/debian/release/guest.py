"""A Debian 12 machine under QEMU's software emulation, with UEFI, a TPM, a camera and no network."""

import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

HERE, FIRMWARE = Path(__file__).resolve().parent, Path("/usr/share/OVMF")
WIDTH, HEIGHT = 1280, 800
PATIENCE_SECONDS = 1800
PASSWORD = "apassword"
_KEY_NAMES = {" ": "spc", "\n": "ret", "-": "minus", "/": "slash", ".": "dot"}
_SET_UP = f"""
export DEBIAN_FRONTEND=noninteractive
printf '#!/bin/sh\\nexit 101\\n' | install /dev/stdin /usr/sbin/policy-rc.d
apt-get install --yes --no-install-recommends /tmp/reguise.deb
apt-get install --yes --reinstall /tmp/reguise.deb  # As an upgrade does.
# The guest has no network, so it gets the packages now that `kiosk install` would fetch.
reguise kiosk install --dry-run 2>&1 | sed -n 's/^Run \\(apt-get install\\)/\\1 --no-install-recommends/p' | sh -e
rm /usr/sbin/policy-rc.d /tmp/reguise.deb
apt-get clean
id ada || useradd --create-home --shell /bin/bash --groups sudo ada
echo ada:{PASSWORD} | chpasswd
echo 'Defaults timestamp_timeout=0' >/etc/sudoers.d/rig
echo guest >/etc/hostname
echo '127.0.0.1 localhost guest' >/etc/hosts
echo '/dev/vda / ext4 defaults 0 1' >/etc/fstab
echo v4l2loopback >/etc/modules-load.d/rig.conf
echo 'options v4l2loopback card_label=Webcam max_buffers=2' >/etc/modprobe.d/rig.conf
echo 'd /run/rig 0777' >/etc/tmpfiles.d/rig.conf
mkdir -p /etc/systemd/system.conf.d
printf '[Manager]\\nDefaultTimeoutStartSec=600\\n' >/etc/systemd/system.conf.d/rig.conf
for name in agent camera; do
    printf '%s\\n' [Service] 'Environment=HOME=/root LANG=C.UTF-8' "ExecStart=python3 /opt/rig/$name.py" \\
        Restart=always [Install] WantedBy=multi-user.target >/etc/systemd/system/rig-$name.service
done
systemctl enable rig-agent
systemctl mask apt-daily.timer apt-daily-upgrade.timer man-db.timer e2scrub_reap.service
"""


class Guest:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()

    def build(self, package: Path) -> None:
        """The package is installed at native speed, in the folder that becomes the guest's disk."""
        self.cut_power()
        self.folder.mkdir(parents=True, exist_ok=True)
        if not (root := self.folder / "root").exists():
            self._run("unshare", "--mount", HERE / "make_root.sh", root)
        shutil.copy(package, root / "tmp/reguise.deb")
        shutil.copytree(HERE / "rig", root / "opt/rig", dirs_exist_ok=True)
        _render_heads(root / "opt/rig/frames")
        mounts = 'mount -t proc proc "$0/proc"; mount --rbind /dev "$0/dev"; exec chroot "$0" "$@"'
        inside = "env", "-i", "PATH=/usr/sbin:/usr/bin", "HOME=/root", "LANG=C.UTF-8", "bash", "-ec", _SET_UP
        self._run("unshare", "--mount", "--pid", "--fork", "sh", "-ec", mounts, root, *inside)
        self._run("rm", "-rf", "disk.img", "tpm")
        self._run("mke2fs", "-q", "-t", "ext4", "-d", root, "disk.img", "8G")
        shutil.copy(FIRMWARE / "OVMF_VARS_4M.fd", self.folder / "firmware.fd")

    def boot(self) -> None:
        if self._pid():
            return
        (tpm := self.folder / "tpm").mkdir(exist_ok=True)
        control = f"type=unixio,path={tpm}/socket"
        self._run("swtpm", "socket", "--tpm2", "--tpmstate", f"dir={tpm}", "--ctrl", control, "--terminate", "--daemon")
        kernel, initrd = (next(self.folder.glob(f"root/boot/{name}-*")) for name in ("vmlinuz", "initrd.img"))
        options = f"""-accel tcg -cpu max -smp 1 -m 3G -machine q35 -nic none -display none -vga std
            -drive if=pflash,format=raw,readonly=on,file={FIRMWARE}/OVMF_CODE_4M.fd
            -drive if=pflash,format=raw,file=firmware.fd -drive if=virtio,format=raw,file=disk.img
            -append 'root=/dev/vda rw console=ttyS0 mitigations=off quiet sysctl.kernel.sysrq=1'
            -device qemu-xhci -device usb-tablet -chardev socket,id=tpm,path=tpm/socket
            -tpmdev emulator,id=tpm,chardev=tpm -device tpm-tis,tpmdev=tpm -device virtio-serial
            -chardev socket,id=agent,path=agent.socket,server=on,wait=off
            -device virtserialport,chardev=agent,name=agent
            -qmp unix:qmp.socket,server=on,wait=off -serial file:serial.log -pidfile qemu.pid -daemonize"""
        self._run("nice", "-n5", "qemu-system-x86_64", "-kernel", kernel, "-initrd", initrd, *shlex.split(options))
        self.sh("systemctl is-system-running --wait", may_fail=True)

    def cut_power(self) -> None:
        if pid := self._pid():
            os.kill(pid, signal.SIGKILL)
            time.sleep(3)

    def change_boot_state(self) -> None:
        """Enrol Microsoft's secure boot keys, as a firmware update might."""
        shutil.copy(FIRMWARE / "OVMF_VARS_4M.ms.fd", self.folder / "firmware.fd")

    def sh(self, script: str, *, may_fail: bool = False) -> str:
        """Run a script as root in the guest, and return what it printed."""
        code, output = self._ask_agent(script)
        print(f"$ {script.strip()[:300]}\n{output}", end="", file=sys.stderr, flush=True)
        assert may_fail or not code, f"It ended with {code}."
        return output

    def wait_until(self, condition: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS / 2
        while self._ask_agent(condition)[0]:
            assert time.monotonic() < deadline, f"Never true: {condition}"
            time.sleep(8)

    def press(self, *keys: str) -> None:
        """Each is one key or a chord, such as `ctrl-alt-f2`."""
        for key in keys:
            chord = [{"type": "qcode", "data": part} for part in key.split("-")]
            self._qmp("send-key", {"keys": chord, "hold-time": 5})
            time.sleep(0.3)

    def type(self, text: str) -> None:
        self.press(*(f"shift-{c.lower()}" if c.isupper() else _KEY_NAMES.get(c, c) for c in text))

    def click(self, x: int, y: int) -> None:
        place = {"axis": "x", "value": x * 32767 // WIDTH}, {"axis": "y", "value": y * 32767 // HEIGHT}
        buttons = ({"type": "btn", "data": {"button": "left", "down": down}} for down in (True, False))
        for events in ([{"type": "abs", "data": axis} for axis in place], *([button] for button in buttons)):
            self._qmp("input-send-event", {"events": events})
            time.sleep(0.3)

    def photograph(self, name: str) -> None:
        self._qmp("screendump", {"filename": str(self.folder / f"{name}.png"), "format": "png"})

    def _ask_agent(self, script: str) -> tuple[int, str]:
        with self._connected("agent") as line:
            print(json.dumps([tag := time.time(), script]), file=line, flush=True)
            while (reply := json.loads(line.readline()))[0] != tag:
                pass
        return reply[1], reply[2]

    def _qmp(self, command: str, arguments: dict[str, Any]) -> None:
        with self._connected("qmp") as line:
            line.readline()
            for request in ({"execute": "qmp_capabilities"}, {"execute": command, "arguments": arguments}):
                print(json.dumps(request), file=line, flush=True)
                while "event" in (reply := json.loads(line.readline())):
                    pass
                assert "error" not in reply, reply

    @contextmanager
    def _connected(self, name: str) -> Iterator[TextIO]:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(PATIENCE_SECONDS)
            connection.connect(str(self.folder / f"{name}.socket"))
            with connection.makefile("rw") as line:
                yield line

    def _pid(self) -> int | None:
        with suppress(OSError):
            pid = int((self.folder / "qemu.pid").read_text())
            if b"agent.socket" in Path(f"/proc/{pid}/cmdline").read_bytes():
                return pid
        return None

    def _run(self, *command: str | Path) -> None:
        subprocess.run(command, cwd=self.folder, check=True)


def _render_heads(folder: Path) -> None:
    """The tests' simulated heads, as raw frames, at each pose that a prompt leads through."""
    sys.path.append(str(HERE.parents[2] / "tests"))
    import cv2

    from support.surfaces import head, texture

    for name, person in (("ada", "s10"), ("stranger", "s22")):
        (folder / name).mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(folder / f"{name}.png"), head(texture(person)))
        for angle in range(-24, 25, 6):
            for yaw, pitch in {(angle, 0), (0, angle)}:
                frame = cv2.cvtColor(head(texture(person), yaw, pitch), cv2.COLOR_BGR2YUV_YUY2)
                (folder / name / f"{yaw}_{pitch}").write_bytes(frame.tobytes())
