"""A TPM 2.0 chip, through tpm2-tools: a counter, and a secret that is sealed to it and to the secure boot state.

Nothing here has a password, and all is marked `noda`, so nothing can trip the lockout that the whole machine shares.
Secrets pass through pipes, and cross the chip's bus in encrypted sessions.
"""

import hashlib
import os
import re
import secrets
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from reguise.errors import Cause, TpmUnavailable
from reguise.files import writing

P = ParamSpec("P")
T = TypeVar("T")

DEVICE = "device:/dev/tpmrm0"
SECURE_BOOT_PCR = "sha256:7"
PARENT_HANDLE = "0x81005267"
"""Where the chip keeps the parent key of every station, so that an owner password which is set later shuts none out."""
OWNER_INDICES = range(0x01000000, 0x01400000)
ANSWER_SECONDS = 20

_PARENT = "fixedtpm|fixedparent|sensitivedataorigin|userwithauth|noda|restricted|decrypt"
_SEALED = "fixedtpm|fixedparent|adminwithpolicy|noda"
_COUNTER = 0x02040014
"""nt=counter, authread, authwrite and no_da."""
_WRITTEN, _SHA256 = 0x20000000, 0x000B
_POLICY_PCR, _POLICY_NV, _UNSIGNED_AT_MOST = 0x17F, 0x149, 0x0009
_NO_SUCH_INDEX = 0x18B
_OUT_OF_SLOTS = (0x902, 0x903, 0x905)

TOOLS_MISSING = Cause("tpm-tools-missing", "Using the TPM needs Linux, and its tpm2-tools package. Install that.")
TPM_MISSING = Cause(
    "tpm-missing", "No TPM 2.0 answers at {tcti}. It may be turned off in the firmware's settings, as PTT or fTPM."
)
TPM_FORBIDDEN = Cause(
    "tpm-forbidden", "This account may not use the TPM at {tcti}. Add it to the group tss, and log in again."
)
TPM_BUSY = Cause("tpm-busy", "The TPM is busy. Close other programs that use it, or restart the machine.")
TPM_OWNED = Cause(
    "tpm-owned", "The TPM has an owner password, or its owner hierarchy is turned off, so Reguise is not allowed in it."
)
TPM_FULL = Cause("tpm-full", "The TPM has no room for another counter.")
NO_PCR = Cause("tpm-no-sha256", "The TPM's SHA-256 bank is turned off. Turn it on in the firmware's settings.")
TPM_REFUSED = Cause("tpm-refused", "The TPM refused: {why}.")
_RESPONSES = {
    **dict.fromkeys((*_OUT_OF_SLOTS, 0x901, 0x908, 0x90A, 0x920, 0x922, 0x923), TPM_BUSY),
    **dict.fromkeys((0x185, 0x9A2), TPM_OWNED),
    0x14B: TPM_FULL,
}


@dataclass(frozen=True)
class Policy:
    """A sealed secret opens while the boot state is this, and the counter has not passed `generation`."""

    boot_state: bytes
    counter: int
    """The counter's NV index."""
    generation: int

    def digest(self) -> bytes:
        """TPM2_PolicyPCR and then TPM2_PolicyNV, as part 3 of the specification has them extend a policy.

        The index's name covers its attributes, so nothing but a true counter can stand in its place.
        """
        pcr_7 = struct.pack(">IHB3s", 1, _SHA256, 3, bytes([1 << 7]))
        name = _SHA256.to_bytes(2) + _hash(struct.pack(">IHIHH", self.counter, _SHA256, _COUNTER | _WRITTEN, 0, 8))
        comparison = _hash(struct.pack(">QHH", self.generation, 0, _UNSIGNED_AT_MOST))
        booted = _hash(bytes(32) + _POLICY_PCR.to_bytes(4) + pcr_7 + _hash(self.boot_state))
        return _hash(booted + _POLICY_NV.to_bytes(4) + comparison + name)


def _making_room(method: Callable[Concatenate["Tpm", P], T]) -> Callable[Concatenate["Tpm", P], T]:
    """Sessions outlive a killed program. They may be another's, so they are ended only once the chip is full."""

    def call(tpm: "Tpm", /, *arguments: P.args, **options: P.kwargs) -> T:
        try:
            return method(tpm, *arguments, **options)
        except TpmUnavailable as error:
            if error.cause.arguments.get("response") not in _OUT_OF_SLOTS:
                raise
        for left in ("--loaded-session", "--saved-session"):
            tpm._run("flushcontext", left)
        return method(tpm, *arguments, **options)

    return call


class Tpm:
    """Each command holds a lock on `folder`, so one that outlives a killed Reguise ends before the next begins."""

    def __init__(self, folder: Path | None = None, owner_password: str | None = None) -> None:
        if not shutil.which("tpm2_unseal"):
            raise TpmUnavailable(TOOLS_MISSING)
        self._locking = ["flock", "--no-fork", str(folder.absolute())] if folder else []
        self._tcti = os.environ.get("REGUISE_TPM") or DEVICE
        self._owner_password = (owner_password or "").encode()

    def boot_state(self) -> bytes:
        found = re.search(rb"7 *: 0x([0-9A-Fa-f]{64})", self._run("pcrread", SECURE_BOOT_PCR))
        if not found:
            raise TpmUnavailable(NO_PCR)
        return bytes.fromhex(found[1].decode())

    def require_owner_access(self) -> None:
        if re.search(rb"ownerAuthSet: +1|shEnable: +0", self._run("getcap", "properties-variable")):
            raise TpmUnavailable(TPM_OWNED)

    def keep_parent(self) -> None:
        """If the chip has no room for it, or does not allow it, the parent is derived each time as before."""
        with suppress(TpmUnavailable):
            if PARENT_HANDLE.encode() not in self._run("getcap", "handles-persistent"):
                with self._session("--hmac-session") as work:
                    self._as_owner("evictcontrol", "--object-context=parent", PARENT_HANDLE, work=work)

    @_making_room
    def new_counter(self) -> int:
        """A counter starts above any that the chip has had, so deleting one and making it again turns nothing back."""
        index = secrets.choice(OWNER_INDICES)
        self._as_owner("nvdefine", hex(index), "--size=8", f"--attributes={_COUNTER:#x}")
        self.increment(index)
        return index

    def delete_counter(self, index: int) -> None:
        self._run("nvundefine", hex(index))

    @_making_room
    def count(self, index: int) -> int | None:
        """None if the chip has no such counter."""
        try:
            return int.from_bytes(self._run("nvread", hex(index), "--size=8"))
        except TpmUnavailable as error:
            if error.cause.arguments.get("response") == _NO_SUCH_INDEX:
                return None
            raise

    @_making_room
    def increment(self, index: int) -> None:
        self._run("nvincrement", hex(index))

    @_making_room
    def seal(self, secret: bytes, policy: Policy) -> tuple[bytes, bytes]:
        """The sealed object's public and private parts. Only this chip can read the second."""
        with self._session("--hmac-session") as work:
            (work / "policy").write_bytes(policy.digest())
            parent = "--parent-context=parent", "--parent-auth=session:session"
            made = f"--attributes={_SEALED}", "--policy=policy", "--public=public", "--private=private"
            self._run("create", *parent, *made, "--sealing-input=-", work=work, given=secret)
            return (work / "public").read_bytes(), (work / "private").read_bytes()

    @_making_room
    def unseal(self, public: bytes, private: bytes, policy: Policy) -> bytes:
        with self._session("--policy-session") as work:
            (work / "public").write_bytes(public)
            (work / "private").write_bytes(private)
            self._run("load", "--parent-context=parent", "-u", "public", "-r", "private", "-c", "sealed", work=work)
            self._run("policypcr", "--session=session", f"--pcr-list={SECURE_BOOT_PCR}", work=work)
            at_most = hex(policy.counter), "ule", "--input=-"
            self._run("policynv", "--session=session", *at_most, work=work, given=policy.generation.to_bytes(8))
            return self._run("unseal", "--object-context=sealed", "--auth=session:session", work=work)

    @contextmanager
    def _session(self, kind: str) -> Iterator[Path]:
        """A folder with the files `parent`, a key that the chip derives alike until it is cleared, and `session`.

        With no resource manager, each tool leaves its objects in the chip, which has room for only three.
        """
        with writing(Path(tempfile.gettempdir())), tempfile.TemporaryDirectory(prefix="reguise-") as name:
            work = Path(name)
            self._flush()
            self._load_parent(work)
            self._run("startauthsession", kind, "--key-context=parent", "--session=session", work=work)
            try:
                self._flush()
                yield work
            finally:
                with suppress(TpmUnavailable):
                    self._flush()
                    self._run("flushcontext", "session", work=work)

    def _load_parent(self, work: Path) -> None:
        key = "--key-algorithm=ecc256:aes128cfb", f"--attributes={_PARENT}"
        try:
            self._as_owner("createprimary", *key, "--key-context=parent", work=work)
        except TpmUnavailable as error:
            if error.cause != TPM_OWNED or PARENT_HANDLE.encode() not in self._run("getcap", "handles-persistent"):
                raise
            self._run("readpublic", f"--object-context={PARENT_HANDLE}", "--serialized-handle=parent", work=work)

    def _as_owner(self, tool: str, *arguments: str, work: Path | None = None) -> None:
        auth = ["-P", "file:-"] if self._owner_password else []
        self._run(tool, "--hierarchy=o", *auth, *arguments, work=work, given=self._owner_password)

    def _flush(self) -> None:
        self._run("flushcontext", "--transient-object")

    def _run(self, tool: str, *arguments: str, work: Path | None = None, given: bytes = b"") -> bytes:
        command = [*self._locking, f"tpm2_{tool}", *arguments]
        environment = {**os.environ, "TPM2TOOLS_TCTI": self._tcti, "LC_ALL": "C"}
        try:
            done = subprocess.run(
                command, input=given, capture_output=True, cwd=work, env=environment, timeout=ANSWER_SECONDS
            )
        except subprocess.TimeoutExpired as error:
            raise TpmUnavailable(TPM_BUSY) from error
        if done.returncode:
            raise TpmUnavailable(self._explain(done.stderr.decode(errors="replace")))
        return done.stdout

    def _explain(self, complaint: str) -> Cause:
        if "Could not load tcti" in complaint:
            path = re.search(r"/[^,]*", self._tcti)
            if path and os.access(path[0], os.F_OK) and not os.access(path[0], os.R_OK | os.W_OK):
                return TPM_FORBIDDEN(tcti=self._tcti)
            return TPM_BUSY if "resource busy" in complaint else TPM_MISSING(tcti=self._tcti)
        if found := re.search(r"\((0x[0-9A-F]+)\) - (.*)", complaint):
            response = int(found[1], 16)
            return _RESPONSES.get(response, TPM_REFUSED)(response=response, why=found[2].strip())
        return TPM_REFUSED(why=complaint.strip().partition("\n")[0].removeprefix("ERROR: ").rstrip("."))


def _hash(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()
