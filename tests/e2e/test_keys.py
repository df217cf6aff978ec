"""keygen and evolve, as a user runs them."""

import fcntl
import os
import re
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from conftest import preloaded
from live_support import STREAM, transmit, url

SAMPLES = Path(__file__).resolve().parents[1] / "vectors/keys"
# The sample has 20 periods of an hour on this day, and is in the one from 05:00.
DAY = "2026-01-01"


def at(hour):
    return f"{DAY}T{hour:02}:00:00Z"


@pytest.fixture
def evolving(tmp_path):
    (tmp_path / "keys").mkdir()
    path = Path(shutil.copy(SAMPLES / "ed25519-fs.key", tmp_path / "keys"))
    path.chmod(0o600)
    return path


@pytest.fixture
def field(flowsign):
    """field(path, "scheme") is that line of `inspect`."""
    return lambda path, name: re.search(
        rf"^ +{name} +(.*)$", flowsign("inspect", path).stdout, re.MULTILINE
    )[1]


@pytest.mark.parametrize(
    ("flags", "scheme", "size"),
    [
        ("", "Ed25519", 64),
        ("--scheme ecdsa", "ECDSA P-256", 64),
        ("--scheme rsa", "RSA-2048", 256),
        ("--scheme effs", "eFFS-2048", 272),
        ("--forward-secure", "forward-secure Ed25519, 32768 periods of 60 minutes", 580),
        ("--scheme effs --levels 2", "eFFS-2048, 2 levels", 784),
        ("--forward-secure --lifetime 1d", "forward-secure Ed25519, 24 periods", 260),
    ],
)
def test_keygen_writes_a_pair(flowsign, field, tmp_path, flags, scheme, size):
    result = flowsign("keygen", tmp_path / "studio", *flags.split(), umask=0)
    secret, public = tmp_path / "studio.key", tmp_path / "studio.pub"
    assert stat.S_IMODE(secret.stat().st_mode) == 0o600
    assert re.fullmatch(r"flowsign1:[\w-]+:[\w-]+\n", public.read_text())
    assert field(secret, "public key") == public.read_text().strip()
    assert field(public, "scheme").startswith(scheme)
    assert field(public, "signature") == f"{size} bytes"
    shown = result.stdout + result.stderr + flowsign("inspect", secret).stdout
    assert secret.read_text().strip()[-30:] not in shown


@pytest.mark.parametrize("taken", ["studio.key", "studio.pub"])
@pytest.mark.parametrize("dangling", [False, True])
def test_keygen_overwrites_nothing(flowsign, tmp_path, taken, dangling):
    if dangling:
        (tmp_path / taken).symlink_to(tmp_path / "elsewhere")
    else:
        (tmp_path / taken).write_text("mine")
    assert "never overwritten" in flowsign("keygen", tmp_path / "studio", expect=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == [taken]
    assert dangling or (tmp_path / taken).read_text() == "mine"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--scheme dsa", "not a scheme"),
        ("--bits 2048", "choice of bits"),
        ("--scheme rsa --bits 1024", "2048 to 4096"),
        ("--scheme effs --levels 3", "1, 2, 4 or 8"),
        ("--key-period 1h", "--forward-secure"),
        ("--forward-secure --scheme rsa", "built on Ed25519"),
        ("--forward-secure --key-period 1.5s", "whole number of seconds"),
        ("--forward-secure --key-period 1s --lifetime 1y", "65,536 periods"),
        ("--forward-secure --key-period 1y --lifetime 90y --start 2190-01-01", "2200"),
    ],
)
def test_keygen_refuses_and_leaves_no_file(flowsign, tmp_path, flags, words):
    assert words in flowsign("keygen", tmp_path / "studio", *flags.split(), expect=2).stderr
    assert not list(tmp_path.iterdir())


def test_long_periods_need_no_lifetime(flowsign, field, tmp_path):
    flowsign("keygen", tmp_path / "studio", "--forward-secure", "--key-period", "30d")
    assert "periods of 30 days" in field(tmp_path / "studio.pub", "scheme")


def test_a_pem_key_has_the_fingerprint_of_its_public_line(field, tmp_path):
    line = tmp_path / "line.pub"
    line.write_text(field(SAMPLES / "pem-rsa.key", "public key"))
    assert field(line, "fingerprint") == field(SAMPLES / "pem-rsa.pub", "fingerprint")


def test_text_around_a_pem_key_is_ignored(flowsign, field, tmp_path):
    sample, path = SAMPLES / "pem-ed25519.key", tmp_path / "exported.pem"
    pem = sample.read_text()
    path.write_text(
        f"Bag Attributes\n  localKeyID: 01\n{pem}ED25519 Private-Key:\npriv:\n  0a:1b\n"
    )
    assert field(path, "fingerprint") == field(sample, "fingerprint")
    path.write_text(pem * 2)
    assert "one key and nothing else" in flowsign("inspect", path, expect=2).stderr


def test_evolve_erases_the_old_file_and_keeps_its_mode(flowsign, field, evolving, tmp_path):
    evolving.chmod(0o640)
    link = tmp_path / "link.key"
    link.symlink_to(evolving)
    with evolving.open("rb") as old:
        flowsign("evolve", link, "--to", at(7))
        assert set(old.read()) == {0}
    assert link.is_symlink()
    assert stat.S_IMODE(evolving.stat().st_mode) == 0o640
    assert list(evolving.parent.iterdir()) == [evolving]
    assert field(evolving, "period") == f"{at(7)} to {at(8)}"
    assert field(evolving, "public key") == (SAMPLES / "ed25519-fs.pub").read_text().strip()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--to", at(4), "--force"], "has forgotten"),
        (["--to", at(20), "--force"], "ended at"),
        (["--to", at(12)], "--force"),
    ],
)
def test_a_refused_evolve_changes_nothing(flowsign, evolving, flags, words):
    before = evolving.read_bytes()
    assert words in flowsign("evolve", evolving, *flags, expect=2).stderr
    assert evolving.read_bytes() == before


def test_evolve_needs_force_to_pass_the_clock(flowsign, tmp_path):
    flowsign("keygen", tmp_path / "k", "--forward-secure", "--lifetime=1d", "--start=2150-01-01")
    ahead = ("evolve", tmp_path / "k.key", "--to", "2150-01-01T01:00:00Z")
    assert "could not sign again until" in flowsign(*ahead, expect=2).stderr
    flowsign(*ahead, "--force")


def test_evolve_announces_the_end(flowsign, evolving):
    assert "ends in 3 hours" in flowsign("evolve", evolving, "--to", at(17), "--force").stderr


def test_evolve_refuses_a_key_that_cannot_forget(flowsign, evolving, tmp_path):
    assert "not forward-secure" in flowsign("evolve", SAMPLES / "ed25519.key", expect=2).stderr
    (tmp_path / "backup").hardlink_to(evolving)
    assert "hard links" in flowsign("evolve", evolving, "--to", at(6), expect=2).stderr


def test_evolve_waits_for_the_lock(spawn, tool, evolving):
    before = evolving.read_bytes()
    with evolving.open("rb") as held:
        fcntl.flock(held, fcntl.LOCK_SH)
        process = spawn(tool, "evolve", evolving, "--to", at(6))
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.2)
        assert evolving.read_bytes() == before
    process.finish()
    assert evolving.read_bytes() != before


def test_rivals_leave_the_latest_period(spawn, tool, field, evolving):
    hours = (9, 14, 7, 12, 6)
    for rival in [spawn(tool, "evolve", evolving, "--to", at(hour), "--force") for hour in hours]:
        assert rival.wait() == 0 or "has forgotten" in rival.log
    assert field(evolving, "period").startswith(at(14))


def test_a_kill_at_any_step_leaves_a_usable_key(flowsign, field, build, evolving, monkeypatch):
    original = evolving.read_bytes()
    outcomes = []
    for step in range(1, 100):
        evolving.write_bytes(original)
        with monkeypatch.context() as patch:
            patch.setenv("LD_PRELOAD", str(build / "tests/sig/libkill-at-step.so"))
            patch.setenv("ASAN_OPTIONS", "verify_asan_link_order=0")
            patch.setenv("KILL_AT_STEP", str(step))
            code = flowsign("evolve", evolving, "--to", at(6), expect=None).returncode
        if code == 0:
            break
        assert code == -9
        outcomes.append((field(evolving, "period")[:20], len(list(evolving.parent.iterdir()))))
        flowsign("evolve", evolving, "--to", at(7))
        assert list(evolving.parent.iterdir()) == [evolving]
    assert code == 0
    assert set(outcomes) == {(at(5), 1), (at(5), 2), (at(6), 2), (at(6), 1)}


@pytest.mark.parametrize("install", [shutil.move, shutil.copy])
def test_a_key_installed_at_any_step_of_evolving_survives(spawn, tool, evolving, tmp_path, install):
    original, new = evolving.read_bytes(), (SAMPLES / "ed25519.key").read_bytes()
    for step in range(1, 100):
        evolving.write_bytes(original)
        (tmp_path / "next.key").write_bytes(new)
        environment = preloaded("kill-at-step", STOP_AT_STEP=step)
        process = spawn(tool, "evolve", evolving, "--to", at(6), env=environment)
        state = os.waitid(os.P_PID, process.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
        if state.si_code != os.CLD_STOPPED:
            break
        install(tmp_path / "next.key", evolving)
        process.send_signal(signal.SIGCONT)
        assert process.wait() == 0 or "another key" in process.log
        assert evolving.read_bytes() == new, step
        assert list(evolving.parent.iterdir()) == [evolving]
    assert step > 5


def test_a_draft_that_holds_another_key_is_never_erased(flowsign, evolving):
    draft = Path(shutil.copy(SAMPLES / "ed25519.key", f"{evolving}.evolving"))
    assert "another key" in flowsign("evolve", evolving, "--to", at(6), expect=2).stderr
    assert draft.read_bytes() == (SAMPLES / "ed25519.key").read_bytes()


def test_a_killed_keygen_leaves_both_files_or_neither(flowsign, field, tmp_path):
    counts = set()
    for step in range(1, 100):
        folder = tmp_path / str(step)
        folder.mkdir()
        environment = preloaded("kill-at-step", KILL_AT_STEP=step)
        code = flowsign("keygen", folder / "k", expect=None, env=environment).returncode
        counts.add(len(list(folder.iterdir())))
        if not list(folder.iterdir()):
            flowsign("keygen", folder / "k")
        assert field(folder / "k.key", "public key") == (folder / "k.pub").read_text().strip()
        if code == 0:
            break
    assert counts == {0, 2}


@pytest.fixture
def hourly(flowsign, tmp_path):
    flowsign("keygen", tmp_path / "hourly", "--forward-secure", "--lifetime", "30d")
    return tmp_path / "hourly.key"


def test_a_boot_with_a_fast_clock_costs_no_time_on_air(
    start, receiver, udp, free_port, clock, hourly
):
    before, player, port = hourly.read_bytes(), udp(), free_port()
    recv = receiver(trust=hourly.with_suffix(".pub"), to=url(player))
    clock.set(hours_ahead=8, synchronised=False)
    send = start("send", "--key", hourly, *STREAM, url(port), url(recv.port), env=clock.environment)
    assert hourly.read_bytes() == before
    assert "evolve --force" in send.log
    send.wait_for(lambda: send.stats.get("key_file_behind") == 1)

    clock.set(hours_ahead=0, synchronised=True)
    send.wait_for(lambda: send.stats["key_file_behind"] == 0)
    transmit(port, [b"on air"])
    assert player.recv(100) == b"on air"


def test_a_sender_with_no_time_service_stays_on_air_and_then_evolves(
    start, receiver, udp, free_port, clock, hourly
):
    before, player, port = hourly.read_bytes(), udp(), free_port()
    clock.set(hours_ahead=8, synchronised=False)
    recv = receiver(trust=hourly.with_suffix(".pub"), to=url(player), env=clock.environment)
    send = start("send", "--key", hourly, *STREAM, url(port), url(recv.port), env=clock.environment)
    transmit(port, [b"on air"])
    assert player.recv(100) == b"on air"
    assert hourly.read_bytes() == before

    clock.set(hours_ahead=8, synchronised=False, uptime=3600)
    send.wait_for(lambda: hourly.read_bytes() != before, "the key to evolve")


def test_a_running_sender_that_cannot_store_its_key_sets_a_gauge(
    start, udp, free_port, clock, hourly, tmp_path
):
    metrics, endpoints = tmp_path / "send.prom", (url(free_port()), url(udp()))
    clock.set(hours_ahead=0, synchronised=True)
    send = start("send", "--key", hourly, "--metrics", metrics, *endpoints, env=clock.environment)
    Path(f"{hourly}.evolving").mkdir()
    clock.set(hours_ahead=1, synchronised=True)
    send.wait_for_log("the evolved key is not stored")
    gauge = re.compile(r"^flowsign_send_key_file_behind\b.* 1$", re.MULTILINE)
    send.wait_for(lambda: gauge.search(metrics.read_text()), "the gauge")
    assert "# TYPE flowsign_send_key_file_behind gauge" in metrics.read_text()
    assert send.stop()["key_file_behind"] == 1


@pytest.mark.parametrize(
    ("hours", "synchronised", "uptime", "flags", "evolves"),
    [
        (8, False, 30, [], False),
        (8, False, 30, ["--force"], True),
        (8, True, 30, [], True),
        (8, False, 3600, [], True),
        (1, False, 30, [], True),
    ],
)
def test_evolve_doubts_a_clock_only_just_after_boot(
    flowsign, clock, hourly, hours, synchronised, uptime, flags, evolves
):
    before = hourly.read_bytes()
    clock.set(hours, synchronised, uptime)
    result = flowsign("evolve", hourly, *flags, expect=0 if evolves else 2, env=clock.environment)
    assert (hourly.read_bytes() != before) == evolves
    assert evolves or "--force" in result.stderr
