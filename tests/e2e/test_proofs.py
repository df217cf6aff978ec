"""prove, check and compare, on captures that the tool signs and on two stored histories."""

import base64
import gzip
import json
from datetime import datetime, timedelta, timezone
from itertools import groupby

import pytest

from capture_support import offloaded, payloads_of, plain_capture, write_payloads
from conftest import ROOT

SAMPLES = ROOT / "tests/vectors/proof"
SAMPLE_TRUST = ("--trust", SAMPLES / "sender.pub")
HISTORIES = (SAMPLES / "one-history.pcap", SAMPLES / "other-history.pcap")
# The tenth is split into pieces.
PAYLOADS = [f"message {n}\n".encode() * (400 if n == 10 else 1) for n in range(1, 41)]


@pytest.fixture
def record(flowsign, keys, tmp_path):
    def sign(*flags, key=None, name="recording.pcap", ports=(5000,)):
        flags = flags if "--chaining" in flags else ("--chaining", "spliced", *flags)
        plain = plain_capture(PAYLOADS, ports, step_ns=2_000_000)
        path = tmp_path / name
        flowsign("sign", "--key", (key or keys()).key, *flags, "-", path, input=plain, text=False)
        return path

    return sign


@pytest.fixture
def trust(keys):
    return ("--trust", keys().pub)


@pytest.fixture
def proof(tmp_path):
    return tmp_path / "out.proof"


def checked(flowsign, *arguments):
    report = json.loads(flowsign("check", "--json", *arguments).stdout)
    report["payloads"] = [base64.b64decode(message["payload"]) for message in report["messages"]]
    return report


@pytest.mark.parametrize("scheme", ["ed25519", "effs", "ecdsa"])
def test_the_last_five_check_with_one_signature(flowsign, keys, record, proof, tmp_path, scheme):
    key = keys("sender", "--scheme", scheme)
    flowsign("prove", "--trust", key.pub, "--last", 5, record(key=key), proof)
    report = checked(flowsign, "--trust", key.pub, "--complete", proof, tmp_path / "payloads")
    assert report["payloads"] == PAYLOADS[-5:]
    assert (report["signatures"], report["stream"]) == (1, "239.1.2.3:5000")
    assert (tmp_path / "payloads").read_bytes() == b"".join(PAYLOADS[-5:])


def test_a_selection_holds_only_its_messages(flowsign, trust, record, proof):
    flowsign("prove", *trust, "--messages", "30, 2,9-11", record(), proof)
    report = checked(flowsign, *trust, proof)
    assert report["payloads"] == [PAYLOADS[n - 1] for n in (2, 9, 10, 11, 30)]
    assert (report["signatures"], report["complete"]) == (1, False)
    assert b"message 12" not in proof.read_bytes()
    assert "left out" in flowsign("check", *trust, "--complete", proof, expect=1).stderr
    assert "'message 30\\x0a'" in flowsign("check", *trust, proof).stdout
    assert "proof of 5 messages" in flowsign("inspect", proof).stdout


def test_a_range_with_a_loss_says_so(flowsign, trust, record, proof, tmp_path):
    wire = payloads_of(record())
    lossy = write_payloads(tmp_path / "lossy", wire[:-3] + wire[-2:])
    lossy.write_bytes(gzip.compress(lossy.read_bytes()))
    assert "no: 1 gap" in flowsign("prove", *trust, "--last", 4, lossy, proof).stdout
    assert checked(flowsign, *trust, proof)["payloads"] == PAYLOADS[-5:-3] + PAYLOADS[-2:]


def test_a_name_picks_the_same_message_from_any_recording(flowsign, trust, record, proof, tmp_path):
    whole = record()
    lossy = write_payloads(tmp_path / "lossy", payloads_of(whole)[3:])
    flowsign("prove", *trust, "--messages", "9-11,20", whole, proof)
    wanted = checked(flowsign, *trust, proof)["messages"]
    names = f"{wanted[0]['id']}-{wanted[2]['sequence']}, {wanted[3]['id'].upper()}"
    session = f"{wanted[0]['session']:08x}"
    assert wanted[0]["id"] == f"{session}:{wanted[0]['sequence']}"
    for recording in (whole, lossy):
        flowsign("prove", *trust, "--messages", names, recording, proof)
        assert checked(flowsign, *trust, proof)["messages"] == wanted
    both_ends = f"{wanted[0]['id']}-{wanted[2]['id']}"
    summary = flowsign("prove", *trust, "--messages", both_ends, lossy, proof).stdout
    assert both_ends.replace("-", " to ") in summary
    assert f"  {session}  " in flowsign("check", *trust, proof).stdout
    assert both_ends.replace("-", " to ") in flowsign("inspect", proof).stdout
    assert session in flowsign("inspect", "--frame", 1, lossy).stdout
    for missing in (f"{session}:1", f"{session}:1-20", f"{session}:20-999"):
        result = flowsign("prove", *trust, "--messages", missing, lossy, proof, expect=2)
        assert f"there is no message {session}:" in result.stderr
    for bad in ("1:2", f"{session}:", f"{session}:3-2", f"{session}:4294967296", "zzzzzzzz:1"):
        result = flowsign("prove", *trust, "--messages", bad, whole, proof, expect=2)
        assert "is not a message or a range" in result.stderr


def test_batches_that_offloading_joined_are_split(flowsign, trust, record, proof, tmp_path):
    runs = groupby(payloads_of(record()), len)
    batches = [batch for _, run in runs for batch in offloaded(list(run), 4)]
    assert len(batches) < len(PAYLOADS)
    joined = write_payloads(tmp_path / "joined", batches)
    flowsign("prove", *trust, "--messages", "1-40", joined, proof)
    assert checked(flowsign, *trust, "--complete", proof)["payloads"] == PAYLOADS


def test_messages_of_two_keys_are_told_apart(flowsign, keys, trust, record, proof, tmp_path):
    wire = payloads_of(record()) + payloads_of(record(key=keys("other"), name="other.pcap"))
    both = (*trust, "--trust", keys("other").pub)
    flowsign("prove", *both, "--messages", "40-41", write_payloads(tmp_path / "both", wire), proof)
    rows = flowsign("check", *both, proof).stdout.splitlines()[-2:]
    signers = [message["key"][:16] for message in checked(flowsign, *both, proof)["messages"]]
    assert [row.split()[1] for row in rows] == signers
    assert signers[0] != signers[1]


def test_a_stream_name_stays_text_in_the_report(flowsign, trust, record, proof):
    stream = ("--stream", 'a"\u009b\u202eb')
    flowsign("prove", *trust, *stream, "--last", 1, record(*stream), proof)
    text = flowsign("check", "--json", *trust, proof).stdout
    assert text.isascii()
    assert json.loads(text)["stream"] == stream[1]


def test_proofs_go_through_pipes(flowsign, trust, record):
    made = flowsign("prove", *trust, "--last", 1, record(), "-", text=False).stdout
    assert flowsign("check", *trust, "-", "-", input=made, text=False).stdout == PAYLOADS[-1]
    assert b"proof of 1 message" in flowsign("inspect", "-", input=made, text=False).stdout


def test_a_proof_that_does_not_hold_shows_nothing(flowsign, keys, trust, record, proof, tmp_path):
    flowsign("prove", *trust, "--last", 2, record(), proof)
    limited = tmp_path / "limited.pub"
    limited.write_text(keys().pub.read_text().split()[0] + " stream=other")
    altered = tmp_path / "altered"
    altered.write_bytes(proof.read_bytes().replace(b"message 40", b"message 41"))
    for arguments, reason in [
        ((*trust, altered), "does not match"),
        (("--trust", keys("other").pub, proof), "not among the trusted"),
        (("--trust", limited, proof), "not trusted for that stream"),
        ((*trust, "--stream", "other", proof), "another stream"),
        ((*trust, "--compromised-at", "2100-01-01", proof), "key period"),
    ]:
        result = flowsign("check", *arguments, tmp_path / "payloads", expect=1)
        assert reason in result.stderr
        assert not result.stdout
        assert not (tmp_path / "payloads").exists()


def test_a_proof_outlives_the_theft_of_a_forward_secure_key(flowsign, keys, record, proof):
    key = keys("evolving", "--forward-secure", "--key-period", "1d", "--lifetime", "16d")
    flowsign("prove", "--trust", key.pub, "--last", 1, record(key=key), proof)
    for days, expect in [(2, 0), (0, 1)]:
        stolen = (datetime.now(timezone.utc) + timedelta(days)).isoformat(timespec="seconds")
        flowsign("check", "--trust", key.pub, "--compromised-at", stolen, proof, expect=expect)


def test_bad_requests_name_the_fix_and_write_nothing(flowsign, keys, trust, record, proof):
    recording = record()
    before = recording.read_bytes()
    two_streams = record(name="two.pcap", ports=(5000, 5002))
    for arguments, expect, hint in [
        ((recording, proof), 2, "--last N"),
        (("--last", 1_000_001, recording, proof), 2, "--last"),
        (("--messages", "5-3", recording, proof), 2, "count from 1"),
        (("--messages", "0", recording, proof), 2, "count from 1"),
        (("--messages", "41", recording, proof), 2, "holds 40 messages"),
        (("--last", 1, recording, recording), 2, "would replace"),
        (("--last", 1, "-", proof), 2, "pipe"),
        (("--last", 1, two_streams, proof), 2, "--filter"),
        (("--last", 1, "--stream", "other", recording, proof), 1, "--stream"),
        (("--last", 1, record("--chaining", "tree", name="t"), proof), 1, "--chaining spliced"),
    ]:
        assert hint in flowsign("prove", *trust, *arguments, expect=expect).stderr
        assert not proof.exists()
    assert recording.read_bytes() == before
    flowsign("prove", *trust, "--last", 1, "--filter", "udp port 5002", two_streams, proof)
    assert "not a proof" in flowsign("check", *trust, recording, expect=2).stderr
    proof.write_bytes(proof.read_bytes()[:-1])
    assert "cut short" in flowsign("check", *trust, proof, expect=2).stderr


def test_two_histories_give_a_proof_that_anyone_can_check(flowsign, trust, proof):
    result = flowsign("compare", *SAMPLE_TRUST, *HISTORIES, proof, expect=1)
    assert "two histories" in result.stderr
    assert checked(flowsign, *SAMPLE_TRUST, proof)["fork"]["tree"] == 1
    assert "proof of a fork" in flowsign("inspect", proof).stdout
    flowsign("check", *trust, proof, expect=1)
    payloads = proof.with_name("payloads")
    assert "no payload" in flowsign("check", *SAMPLE_TRUST, proof, payloads, expect=2).stderr
    assert not payloads.exists()


def test_loss_a_restart_and_a_forgery_are_no_fork(flowsign, trust, record, proof, tmp_path):
    recording, restarted = record(), record(name="restarted.pcap")
    wire = payloads_of(recording)
    forged = [datagram.replace(b"message", b"massage") for datagram in wire]
    other = write_payloads(tmp_path / "other", [*forged, *wire[::3], *payloads_of(restarted)])
    assert "agree" in flowsign("compare", *trust, recording, other, proof).stdout
    assert "in common" in flowsign("compare", *trust, recording, restarted, proof).stdout
    assert "no authentic" in flowsign("compare", *trust, recording, HISTORIES[0], expect=2).stderr
    assert not proof.exists()


@pytest.mark.parametrize("chaining", ["tree", "spliced"])
def test_recordings_with_nothing_in_common_can_fail(flowsign, trust, record, chaining):
    one, other = (record("--chaining", chaining, name=name) for name in ("one", "other"))
    strict = ("compare", *trust, "--require-agreement")
    assert "agree" in flowsign(*strict, one, one).stdout
    assert "in common" in flowsign(*strict, one, other, expect=2).stderr


def test_the_stored_proofs_still_hold(flowsign):
    assert len(checked(flowsign, *SAMPLE_TRUST, SAMPLES / "range.proof")["messages"]) == 5
    assert "two histories" in flowsign("check", *SAMPLE_TRUST, SAMPLES / "fork.proof").stdout
    two_payloads = ("--trust", SAMPLES / "two-payloads.pub", SAMPLES / "two-payloads.proof")
    assert "two payloads" in flowsign("check", *two_payloads).stdout
