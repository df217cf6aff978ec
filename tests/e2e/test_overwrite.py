"""A slip on the command line destroys no key and no evidence."""

import shutil

import pytest

from capture_support import datagram, payloads_of, pcap, timed, write_payloads
from conftest import ROOT

SAMPLES = {
    "log.pcap": "proof/one-history.pcap",
    "other.pcap": "proof/other-history.pcap",
    "range.proof": "proof/range.proof",
    "fork.proof": "proof/fork.proof",
    "sender.pub": "proof/sender.pub",
    "spare.key": "keys/ed25519.key",
    "spare.pub": "keys/ed25519.pub",
    "pem.key": "keys/pem-ed25519.key",
}


@pytest.fixture
def run(flowsign, free_port, tmp_path):
    for name, sample in SAMPLES.items():
        shutil.copy(ROOT / "tests/vectors" / sample, tmp_path / name)

    def run_line(line, expect):
        line = line.replace("IN", f"udp://127.0.0.1:{free_port()}")
        return flowsign(*line.split(), cwd=tmp_path, expect=expect)

    return run_line


@pytest.mark.parametrize(
    ("line", "victim"),
    [
        ("verify --trust sender.pub log.pcap other.pcap", "a signed capture"),
        ("verify --trust sender.pub log.pcap spare.key", "a key"),
        ("verify --trust sender.pub --stats-json range.proof log.pcap", "a proof"),
        ("sign --key spare.key log.pcap pem.key", "a key"),
        ("prove --trust sender.pub --last 1 log.pcap other.pcap", "a signed capture"),
        ("prove --trust sender.pub --last 1 log.pcap spare.pub", "a key"),
        ("check --trust sender.pub range.proof fork.proof", "a proof"),
        ("recv --trust sender.pub --stats-json spare.key IN -", "a key"),
        ("recv --trust sender.pub --record spare.key IN -", "a key"),
        ("send --key spare.key --metrics pem.key - IN", "a key"),
    ],
)
def test_it_is_refused(run, tmp_path, line, victim):
    assert f"would replace {victim};" in run(line, expect=2).stderr
    for name, sample in SAMPLES.items():
        assert (tmp_path / name).read_bytes() == (ROOT / "tests/vectors" / sample).read_bytes()


def test_a_command_may_replace_its_own_output(run, tmp_path):
    for _ in range(2):
        run("sign --key spare.key --chaining spliced log.pcap signed.pcap", expect=0)
        run("prove --trust spare.pub --last 1 signed.pcap last.proof", expect=0)
        run("check --trust spare.pub last.proof payload", expect=0)
    assert (tmp_path / "payload").stat().st_size > 0


def test_one_chance_trailer_does_not_make_a_capture_signed(run, tmp_path):
    signed = payloads_of(ROOT / "tests/vectors/capture/recording.pcap")[0]
    line = "verify --trust sender.pub log.pcap out"
    for payloads in ([signed], [b"noise", signed + signed, b"noise"]):
        write_payloads(tmp_path / "out", payloads)
        assert "a signed capture" in run(line, expect=2).stderr
    write_payloads(tmp_path / "out", [b"noise", signed, b"noise"])
    run(line, expect=0)


def test_a_capture_that_cannot_be_read_is_kept(run, tmp_path):
    for capture in (pcap([], link=105), pcap(timed([datagram(bytes(200))]), snap=96)):
        (tmp_path / "out").write_bytes(capture)
        assert "cannot be read" in run("verify --trust sender.pub log.pcap out", expect=2).stderr


def test_standard_output_is_appended_to_under_either_name(flowsign, run, tmp_path):
    for name in ("-", "/dev/stdout"):
        (tmp_path / "out").write_bytes(b"before")
        with (tmp_path / "out").open("ab") as out:
            flowsign("verify", "--trust", "sender.pub", "log.pcap", name, cwd=tmp_path, stdout=out)
        assert (tmp_path / "out").read_bytes().startswith(b"before\x4d\x3c\xb2\xa1")


def test_metrics_do_not_replace_the_log(tool, keys, spawn, free_port):
    endpoints = (f"udp://127.0.0.1:{free_port()}", "-")
    recv = spawn(tool, "recv", "--trust", keys().pub, "--metrics", "/dev/stderr", *endpoints)
    recv.finish(expect=2)
    assert "give --metrics a regular file" in recv.log
