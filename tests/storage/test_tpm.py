"""A station whose keys are in the TPM, against swtpm."""

import itertools
import os
import pwd
import re
import shutil
import signal
import sqlite3
import subprocess
from dataclasses import replace
from unittest import mock

import pytest

from reguise.errors import RecoveryNeeded, ReguiseError, TpmUnavailable, UsageError, WrongPassphrase
from reguise.frontend import Station, new_recovery_passphrase, recover
from reguise.station.members.editing import newcomer
from reguise.storage.tpm import PARENT_HANDLE, Policy, Tpm
from support import faults, swtpm
from support.stations import enroll, flipped, folder_bytes, needed_keys, sql, vault_keys, verify, whole_record

pytestmark = pytest.mark.usefixtures("quick_argon2")
BACKUP_PASSPHRASE = "the backup's passphrase"
OWNER_PASSWORD = "the owner's password"


@pytest.fixture
def sealed(tpm):
    station = Station.init(keys="tpm")
    enroll(station, "Ada")
    return station


def refusal(*arguments, **options):
    with pytest.raises(ReguiseError) as raised:
        Station(*arguments, **options)
    return raised.value.cause.code


def put_back(files, folder):
    for name, content in files.items():
        (folder / name).write_bytes(content)


def sealed_key(folder):
    ((public, private, *policy),) = sql(
        folder, "SELECT public, private, boot_state, counter, generation FROM vault", file="tpm.db"
    )
    return public, private, Policy(*policy)


def test_init_shows_the_recovery_passphrase_once_and_keeps_it_nowhere(tpm, cli):
    (passphrase,) = re.findall(r"(?:\w{5}-){4}\w{5}", cli("init", "--keys", "tpm").out)
    station = Station()
    assert (station.vault.name, station.recovery_passphrase) == ("tpm", None)
    assert passphrase.encode() not in b"".join(folder_bytes(station.folder).values())
    assert Station(passphrase=passphrase.lower().replace("-", " ")).people() == []


@pytest.mark.sweep
def test_the_station_opens_after_power_cuts_and_never_counts_towards_the_lockout(sealed, tpm):
    for _ in range(4):
        tpm.stop()
        tpm.start()
        assert verify(Station(), "Ada")
    assert b"TPM2_PT_LOCKOUT_COUNTER: 0x0\n" in tpm.run("getcap", "properties-variable")
    assert tpm.run("getcap", "handles-transient") == tpm.run("getcap", "handles-saved-session") == b""


@pytest.mark.sweep
def test_a_program_unseals_once_and_its_attempts_never_reach_the_chip(sealed, tpm, monkeypatch):
    station = Station()
    monkeypatch.delattr(Tpm, "unseal")
    sealed.reissue("Ada")
    assert verify(station, "Ada")
    before = tpm.traffic()
    assert verify(station, "Ada")
    assert not verify(station, "Ada", person=1)
    assert tpm.traffic() == before


def test_a_secret_is_in_no_argument_and_does_not_cross_the_bus(tpm, tmp_path):
    chip, secret = Tpm(tmp_path), os.urandom(32)
    policy = Policy(chip.boot_state(), chip.new_counter(), 5)
    with mock.patch("subprocess.run", wraps=subprocess.run) as run:
        public, private = chip.seal(secret, policy)
        assert chip.unseal(public, private, policy) == secret
    assert secret.hex() not in str([call.args for call in run.call_args_list])
    assert private in tpm.traffic()
    assert secret not in tpm.traffic()


@pytest.mark.parametrize(
    ("event", "cause"), [("other", "tpm-cleared"), ("clear", "tpm-cleared"), ("boot", "boot-state-changed")]
)
@pytest.mark.sweep
def test_only_the_recovery_passphrase_opens_it_after(event, cause, sealed, tpm, cli, monkeypatch):
    with swtpm.running_tpm() as other:
        if event == "other":
            monkeypatch.setenv("REGUISE_TPM", other.tcti)
        elif event == "clear":
            tpm.run("clear")
        else:
            tpm.change_boot_state()
        check = cli("doctor", "--json").json["checks"][0]
        assert (check["health"], check["cause"]) == ("broken", cause)
        assert "reguise recover" in check["detail"]
        with pytest.raises(TpmUnavailable):
            Tpm(sealed.folder).unseal(*sealed_key(sealed.folder))
        before = folder_bytes(sealed.folder)
        assert cli("recover", "--json", lines=["not the one"]).json["cause"] == "wrong-recovery-passphrase"
        assert folder_bytes(sealed.folder) == before
        assert cli("recover", lines=[sealed.recovery_passphrase]).code == 0
        Station().reissue("Ada")
        assert verify(sealed, "Ada")
        assert verify(Station(passphrase=sealed.recovery_passphrase), "Ada")


@pytest.mark.parametrize("change", [lambda station: station.revoke("Ada"), lambda station: enroll(station, "Bo")])
def test_the_chip_itself_refuses_an_earlier_copy(change, sealed):
    earlier, (public, private, policy) = folder_bytes(sealed.folder), sealed_key(sealed.folder)
    running = Station()
    change(sealed)
    put_back(earlier, sealed.folder)
    assert refusal() == refusal(passphrase=sealed.recovery_passphrase) == "earlier-copy"
    with pytest.raises(RecoveryNeeded):
        verify(running, "Ada")
    for claimed in (policy, replace(policy, generation=policy.generation + 9)):
        with pytest.raises(TpmUnavailable):
            Tpm(sealed.folder).unseal(public, private, claimed)


@pytest.mark.sweep
def test_an_earlier_copy_is_recovered_only_on_purpose_and_then_ends_the_later_one(sealed, cli):
    earlier = folder_bytes(sealed.folder)
    sealed.revoke("Ada")
    later = folder_bytes(sealed.folder)
    put_back(earlier, sealed.folder)
    assert cli("recover", "--json", lines=[sealed.recovery_passphrase]).json["cause"] == "earlier-copy"
    assert cli("recover", "--bring-back", lines=[sealed.recovery_passphrase]).code == 0
    assert verify(Station(), "Ada")
    put_back(later, sealed.folder)
    assert refusal() == "earlier-copy"


@pytest.mark.sweep
def test_a_new_recovery_passphrase_replaces_the_old(sealed, cli):
    new = cli("recover", "--new-passphrase", "--json").json["recovery_passphrase"]
    assert refusal(passphrase=sealed.recovery_passphrase) == "wrong-recovery-passphrase"
    assert verify(Station(passphrase=new), "Ada")
    assert verify(Station(), "Ada")


def test_other_stations_have_no_recovery_passphrase(station):
    assert station.recovery_passphrase is None
    for call in (lambda: recover("anything"), lambda: new_recovery_passphrase(station)):
        with pytest.raises(UsageError, match="no recovery passphrase"):
            call()


@pytest.mark.sweep
def test_two_stations_share_a_chip(sealed, tmp_path):
    enroll(Station.init(tmp_path / "second", "tpm"), "Bo")
    assert verify(Station(), "Ada")


def test_a_backup_is_made_without_the_chip_and_restores_over_a_cleared_one(sealed, tpm, cli, tmp_path):
    tpm.stop()
    file, lines = tmp_path / "backup", [sealed.recovery_passphrase, BACKUP_PASSPHRASE]
    assert cli("backup", file, "--recovery", lines=lines).code == 0
    tpm.start()
    tpm.run("clear")
    before, refused = folder_bytes(sealed.folder), cli("restore", file, lines=[BACKUP_PASSPHRASE])
    assert (refused.code, "reguise recover" in refused.err, folder_bytes(sealed.folder)) == (5, True, before)
    done = cli("restore", file, "--yes", lines=[BACKUP_PASSPHRASE])
    assert (done.code, Station.keys_in()) == (0, "tpm")
    assert "recovery passphrase" in done.err
    assert verify(Station(), "Ada")


@pytest.mark.sweep
def test_a_chip_that_goes_away_during_a_change_loses_nobody(sealed, tpm):
    tpm.stop()
    with pytest.raises(TpmUnavailable):
        sealed.reissue("Ada")
    assert verify(sealed, "Ada")
    tpm.start()
    assert verify(Station(), "Ada")


@pytest.mark.sweep
def test_the_doctor_explains_a_chip_that_is_missing_or_busy(sealed, tpm, cli, monkeypatch):
    def cause():
        return cli("doctor", "--json").json["checks"][0]["cause"]

    with monkeypatch.context() as patch:
        patch.setattr("reguise.storage.tpm.ANSWER_SECONDS", 0.3)
        tpm.process.send_signal(signal.SIGSTOP)
        assert cause() == "tpm-busy"
    tpm.stop()
    assert cause() == "tpm-missing"
    monkeypatch.setenv("PATH", "/nowhere")
    assert cause() == "tpm-tools-missing"


@pytest.mark.sweep
def test_a_boot_that_is_not_measured_is_named_until_it_is(tpm, cli):
    made = cli("init", "--keys", "tpm", "--json").json
    assert [warning["cause"] for warning in made["warnings"]] == ["boot-unmeasured"]
    assert cli("doctor", "--json").json["checks"][1]["cause"] == "boot-unmeasured"
    tpm.change_boot_state()
    assert "PCR 7" not in cli("recover", lines=[made["recovery_passphrase"]]).out
    assert f"{sealed_key(Station().folder)[2].counter:#x}" in cli("doctor").out


def test_an_owner_password_that_is_set_later_shuts_nobody_out(sealed, tpm):
    tpm.run("changeauth", "--object-context=o", OWNER_PASSWORD)
    Station().reissue("Ada")
    tpm.change_boot_state()
    assert verify(recover(sealed.recovery_passphrase), "Ada")


@pytest.mark.parametrize("lose", [("evictcontrol", "--object-context", PARENT_HANDLE), ("clear",)])
@pytest.mark.sweep
def test_the_owner_password_recovers_a_station_whose_parent_key_the_chip_lacks(sealed, tpm, cli, lose):
    tpm.run(*lose)
    tpm.run("changeauth", "--object-context=o", OWNER_PASSWORD)
    assert refusal() == "tpm-owned-since"
    assert "--owner-password" in cli("recover", lines=[sealed.recovery_passphrase]).err
    assert cli("recover", "--owner-password", lines=[sealed.recovery_passphrase, OWNER_PASSWORD]).code == 0
    Station().reissue("Ada")
    assert verify(Station(), "Ada")


@pytest.mark.sweep
def test_a_copy_that_is_recovered_gets_a_counter_of_its_own(sealed, tmp_path):
    recover(sealed.recovery_passphrase, shutil.copytree(sealed.folder, tmp_path / "copy")).revoke("Ada")
    assert verify(Station(), "Ada")


@pytest.mark.sweep
def test_reissuing_everybody_raises_the_counter_only_a_few_times_however_slow_the_machine(sealed, tpm, monkeypatch):
    voice, others = whole_record(sealed, "Ada", "voice"), [newcomer(f"Member {number}") for number in range(40)]
    with sealed.store.session() as session:
        session.commit(*(r.record() for person in others for r in (person, replace(voice, subject=person.subject))))
    monkeypatch.setattr("reguise.storage.store.BATCH_SECONDS", 0)
    (before,) = tpm.counters()
    assert len(sealed.reissue_all().enrolments) == 41
    assert tpm.counters() == [before + 4]


def test_a_chip_that_the_account_may_not_use_is_named(tpm):
    tpm.socket.parent.chmod(0o755)
    tpm.socket.chmod(0)

    def work():
        chip = Tpm(tpm.socket.parent)
        if os.getuid() == 0:
            os.setuid(pwd.getpwnam("nobody").pw_uid)
        with pytest.raises(TpmUnavailable, match="group tss"):
            chip.boot_state()

    assert faults.ending(faults.start_apart(work)) == faults.FINISHED


def test_with_no_chip_or_with_a_passphrase_no_station_is_made(cli, tmp_path):
    assert cli("init", "--keys", "tpm", "--json").json["cause"] in ("tpm-missing", "tpm-tools-missing")
    with pytest.raises(UsageError):
        Station.init(keys="tpm", passphrase="one of my own")
    assert not list(tmp_path.iterdir())


@pytest.mark.sweep
def test_what_killed_programs_left_in_the_chip_is_cleared_away(sealed, tpm, tmp_path):
    while tpm.run("createprimary", "-G", "ecc256", "-c", tmp_path / "key", check=False):
        pass
    for _ in range(63):
        tpm.run("startauthsession", "-S", tmp_path / "session")
    assert verify(Station(), "Ada")


@pytest.mark.parametrize("column", ["public", "private"])
@pytest.mark.sweep
def test_the_recovery_passphrase_mends_a_damaged_seal(column, sealed):
    ((value,),) = sql(sealed.folder, f"SELECT {column} FROM vault", file="tpm.db")
    sql(sealed.folder, f"UPDATE vault SET {column}=?", flipped(value), file="tpm.db")
    assert refusal() == "seal-damaged"
    assert verify(recover(sealed.recovery_passphrase), "Ada")
    with pytest.raises(WrongPassphrase):
        recover("")


def killed_at(at_step, work):
    """Kill the process at one of its steps: a write, or either side of raising the counter, or an open session."""
    steps, run = itertools.count(1), Tpm._run

    def step(_error=None):
        if next(steps) == at_step:
            os.kill(os.getpid(), signal.SIGKILL)

    def watched(chip, tool, *arguments, **options):
        answer = run(chip, tool, *arguments, **options)
        if tool in ("nvincrement", "nvdefine", "create"):
            step()
        return answer

    def commit(db, *error):
        sqlite3.Connection.__exit__(db, *error)
        step()

    def apart():
        connect, factory = sqlite3.connect, type("Watched", (sqlite3.Connection,), {"__exit__": commit})
        with (
            mock.patch.object(Tpm, "_run", watched),
            mock.patch(
                "sqlite3.connect", lambda *arguments, **options: connect(*arguments, **options, factory=factory)
            ),
        ):
            work()

    ending = faults.ending(faults.start_apart(apart))
    assert ending in (faults.FINISHED, -signal.SIGKILL)
    return ending != faults.FINISHED


@pytest.mark.sweep
def test_a_kill_at_each_step_of_a_key_change_loses_nobody_and_leaves_no_spare_key(sealed, tpm):
    passphrase = sealed.recovery_passphrase
    for step in itertools.count(1):
        killed = killed_at(step, lambda station=sealed: station.reissue("Ada"))
        sealed = Station()
        assert verify(sealed, "Ada"), step
        assert vault_keys(sealed.folder, "tpm.db") == needed_keys(sealed.folder), step
        assert tpm.counters() == [sealed_key(sealed.folder)[2].generation], step
        if not killed:
            break
    assert step > 8
    assert verify(Station(passphrase=passphrase), "Ada")


@pytest.mark.sweep
def test_a_kill_at_each_step_of_a_recovery_can_be_recovered_from(sealed, tpm):
    for step in itertools.count(1):
        tpm.run("clear")
        killed = killed_at(step, lambda: recover(sealed.recovery_passphrase))
        assert verify(recover(sealed.recovery_passphrase), "Ada"), step
        if not killed:
            break
    assert step > 4


@pytest.mark.sweep
def test_a_kill_while_making_a_station_leaves_none_or_a_whole_one(tpm, tmp_path):
    for step in itertools.count(1):
        shutil.rmtree(folder := tmp_path / "made", ignore_errors=True)
        killed = killed_at(step, lambda folder=folder: Station.init(folder, "tpm"))
        assert (Station(folder) if Station.keys_in(folder) else Station.init(folder, "tpm")).people() == []
        if not killed:
            break
    assert step > 6
