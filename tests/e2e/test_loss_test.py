"""scripts/loss-test is worth something only if it can fail."""

import os
import subprocess
import sys
from collections import Counter

import pytest

from conftest import ROOT, TOOL
from lab import lan, trailer
from lab.ends import Account, Outcome, Payload, Sent

# flowsign, except that recv first hands its output a payload that nobody signed.
FAULTY_TOOL = f"""#!{sys.executable} -I
import os, socket, sys
if sys.argv[1] == "recv":
    output = next(word for word in sys.argv if word.startswith("udp://127.0.0.1:"))
    address = "127.0.0.1", int(output.rpartition(":")[2])
    socket.socket(type=socket.SOCK_DGRAM).sendto(b"never signed", address)
os.execv({str(TOOL)!r}, sys.argv)
"""

needs_namespaces = pytest.mark.skipif(not lan.available(), reason="no network namespaces")


def run_lab(module, *arguments, build):
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "scripts"), "FLOWSIGN_BUILD": str(build)}
    command = [sys.executable, "-B", "-m", f"lab.{module}", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


@needs_namespaces
def test_a_wrong_delivery_fails_the_run(tmp_path):
    tool = tmp_path / "apps/flowsign/flowsign"
    tool.parent.mkdir(parents=True)
    tool.write_text(FAULTY_TOOL)
    tool.chmod(0o755)
    flags = "--scheme ed25519 --chaining tree --ip 4 --impairment clean --payloads 100"

    done = run_lab("loss_test", *flags.split(), build=tmp_path)

    assert done.returncode == 1, done.stderr
    row = next(line.split() for line in done.stdout.splitlines() if "FAILED" in line)
    assert row[:5] == ["clean", "100", "101", "0", "1"]


@pytest.mark.parametrize(
    "flags", ["--receivers 0", "--receivers 201", "--payloads 1", "--soak 61", "--scheme md5"]
)
def test_bad_usage_is_refused(flags, build):
    done = run_lab("loss_test", *flags.split(), build=build)
    assert done.returncode == 2
    assert flags.split()[0] in done.stderr.splitlines()[-1]


def outcome_of(arrived, delivered, lost):
    """Payload N travels whole, with sequence number N."""
    account = Account(delivered=Counter(delivered))
    for number in arrived:
        payload = Payload(number, datagrams=1, complete=True)
        account.note_arrival(Sent(b"", trailer.Leaf(session=7, sequence=number, kind=0), payload))
    outcome = Outcome()
    outcome.add(account, {"lost": lost, "signatures_checked": 1, "kernel_drops": 0, "rejected": {}})
    return outcome


@pytest.mark.parametrize(
    ("arrived", "delivered", "lost", "exact"),
    [
        pytest.param([1, 4, 2, 2], [1, 4, 2], 1, True, id="right"),
        pytest.param([1, 4, 2, 2], [1, 4], 1, False, id="one withheld"),
        pytest.param([1, 4, 2, 2], [1, 4, 2, 2], 1, False, id="one twice"),
        pytest.param([1, 4, 2, 2], [1, 4, 3], 1, False, id="one swapped"),
        pytest.param([1, 4, 2, 2], [1, 4, 2], 0, False, id="loss miscounted"),
        pytest.param([], [], 0, False, id="nothing arrived"),
    ],
)
def test_only_the_right_deliveries_and_count_are_exact(arrived, delivered, lost, exact):
    assert outcome_of(arrived, delivered, lost).exact == exact
