"""What sign, verify and inspect report, how they exit, and what they leave on disk."""

import gzip
import json
import os
import pty
import re
import resource
import signal
import subprocess
from datetime import datetime, timedelta, timezone
from types import SimpleNamespace

import pytest

import capture_support as make
from capture_support import datagram, payloads_of, pcap, plain_capture, timed, write_payloads
from conftest import ROOT

SAMPLES = ROOT / "tests/vectors/capture"
PAYLOADS = [f"payload {n:02}\n".encode() for n in range(40)]
PLAIN = plain_capture(PAYLOADS)
FLOW = "239.1.2.3:5000"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def last_stats(path):
    return json.loads(path.read_text().splitlines()[-1])


@pytest.fixture
def sign(flowsign, keys, tmp_path):
    def run(*flags, capture=PLAIN, key=None, name="signed.pcap"):
        arguments = ("--key", (key or keys()).key, *flags, "-", name)
        flowsign("sign", *arguments, input=capture, text=False)
        return tmp_path / name

    return run


@pytest.fixture
def verify(flowsign, keys, tmp_path):
    """The result has .table, .said, .stats, and .payloads if an output was written."""

    def run(path, *flags, expect=0, trust=None):
        output, stats = tmp_path / "restored.pcap", tmp_path / "stats.json"
        output.unlink(missing_ok=True)
        arguments = ("--trust", trust or keys().pub, "--stats-json", stats, *flags, path, output)
        result = flowsign("verify", *arguments, expect=expect)
        return SimpleNamespace(
            table=re.sub(" +", " ", result.stdout),
            said=result.stderr,
            stats=last_stats(stats),
            payloads=payloads_of(output) if output.exists() else None,
        )

    return run


@pytest.mark.parametrize(
    ("flags", "blocks"),
    [
        ((), 8),
        (("--period", "20ms"), 2),
        (("--period", "off"), 1),
        (("--block-size", 10), 4),
        (("--block-size", 10, "--period", "4ms"), 10),
        (("--chaining", "each"), 40),
    ],
)
def test_blocks_are_cut_by_the_stamps_or_by_size(sign, verify, flags, blocks):
    assert verify(sign(*flags)).stats["signatures_checked"] == blocks


def test_the_report_gives_the_real_time_of_signing(sign, verify):
    before = datetime.now(timezone.utc) - timedelta(milliseconds=4)
    table = verify(sign()).table
    assert f"{FLOW} authentic 40 40 0 0 0\n" in table
    for text in re.search(r"signed (\S+)Z to (\S+)Z", table).groups():
        assert before <= datetime.fromisoformat(text + "+00:00") <= datetime.now(timezone.utc)


def test_each_destination_is_its_own_stream(sign, verify):
    signed = sign(capture=plain_capture(PAYLOADS, ports=(5000, 5002)))
    assert "239.1.2.3:5002 authentic 20 20" in verify(signed).table
    assert verify(signed, "--filter", "port 5002").payloads == PAYLOADS[1::2]
    moved = verify(write_payloads(signed, payloads_of(signed)), expect=1)
    assert moved.payloads == PAYLOADS[::2]
    assert "20 wrong_stream, first at frame 2" in moved.table


def test_a_named_stream_needs_its_name_and_may_take_two_paths(sign, verify):
    signed = sign("--stream", "studio")
    assert "give it too" in verify(signed, expect=1).table
    signed.write_bytes(plain_capture(payloads_of(signed), ports=(5000, 6000)))
    result = verify(signed, "--stream", "studio")
    assert (result.payloads, result.stats["lost"]) == (PAYLOADS, 0)
    assert "with path 239.1.2.3:6000" in result.table


def test_a_forgery_ahead_of_a_path_does_not_keep_it_apart(sign, verify):
    signed = sign("--stream", "studio")
    wire = payloads_of(signed)
    doubled = [wire[0], b"P" + wire[0][1:], *(each for each in wire[1:] for _ in range(2))]
    signed.write_bytes(plain_capture(doubled, ports=(5000, 6000)))
    result = verify(signed, "--stream", "studio", expect=1)
    assert result.payloads == PAYLOADS
    assert f"{FLOW} FAILED 80 40 0 39 1\n" in result.table
    assert "1 forged, first at frame 2" in result.table


@pytest.mark.parametrize("place", [0, -7], ids=["first payload", "last key hint"])
def test_a_damaged_batch_may_open_a_path(sign, verify, place):
    signed = sign("--stream", "studio", "--block-size", 8)
    batches = make.offloaded(payloads_of(signed), 4)
    damaged = bytearray(batches[1])
    damaged[place] ^= 1
    signed.write_bytes(plain_capture([batches[0], bytes(damaged), *batches[1:]], (5000, 6000)))
    result = verify(signed, "--stream", "studio", expect=1)
    assert sorted(result.payloads) == PAYLOADS
    assert f"{FLOW} FAILED 44 40 0 3 1\n" in result.table


def test_a_flow_that_names_a_trusted_key_is_never_other_traffic(sign, verify):
    signed = sign()
    stripped = timed(datagram(b"evil" + each[-32:]) for each in payloads_of(signed))
    signed.write_bytes(pcap(stripped))
    assert f"{FLOW} FAILED 40 0" in verify(signed, expect=1).table


def test_flows_of_other_keys_do_not_count_toward_the_limit(sign, verify, keys):
    foreign = payloads_of(sign(key=keys("other")))[0]
    signed = sign()
    other = timed(datagram(foreign, port=port) for port in range(1, 1100))
    signed.write_bytes(pcap([*other, *make.frames_of(signed)]))
    result = verify(signed)
    assert (result.payloads, result.stats["rejected"]["unknown_key"]) == (PAYLOADS, 1099)


def test_loss_duplicates_and_disorder_are_reported_and_pass(sign, verify):
    signed = sign()
    wire = payloads_of(signed)
    order = [0, 2, 1, 1, *range(6, 30), *range(31, 40)]
    result = verify(write_payloads(signed, [wire[n] for n in order]))
    assert result.payloads == [PAYLOADS[n] for n in dict.fromkeys(order)]
    assert f"{FLOW} authentic 37 36 4 1 0\n" in result.table
    assert "gap at frame 5: numbers 3 to 5" in result.table
    assert "gap at frame 29: number 30" in result.table
    assert (result.stats["lost"], result.stats["rejected"]["replayed"]) == (4, 1)


def test_a_payload_that_lost_a_piece_is_not_written(sign, verify):
    signed = sign(capture=plain_capture([b"first", bytes(4000), b"last"]))
    wire = payloads_of(signed)
    result = verify(write_payloads(signed, wire[:2] + wire[3:]))
    assert result.payloads == [b"first", b"last"]
    assert f"never became whole: {len(wire) - 3}" in result.table


@pytest.mark.parametrize("chaining", ["tree", "spliced"])
def test_one_altered_datagram_fails_the_run_and_spares_the_rest(sign, verify, chaining):
    signed = sign("--chaining", chaining)
    wire = payloads_of(signed)
    in_signature = bytearray(wire[7])
    in_signature[-70] ^= 1
    for altered, reason in [
        (b"P" + wire[7][1:], "forged"),
        (bytes(in_signature), "forged"),
        (PAYLOADS[7], "malformed"),
    ]:
        result = verify(write_payloads(signed, [*wire[:7], altered, *wire[8:]]), expect=1)
        assert result.payloads == PAYLOADS[:7] + PAYLOADS[8:]
        assert f"{FLOW} FAILED" in result.table
        assert f"1 {reason}, first at frame 8" in result.table


def test_an_altered_copy_is_a_forgery_and_no_duplicate(sign, verify):
    signed = sign()
    wire = payloads_of(signed)
    result = verify(write_payloads(signed, [*wire, b"P" + wire[0][1:]]), expect=1)
    assert (result.stats["rejected"]["forged"], result.stats["rejected"]["replayed"]) == (1, 0)


def test_nothing_authentic_fails_and_writes_nothing(sign, verify, keys, tmp_path):
    for result, reason in [
        (verify(sign(), trust=keys("other").pub, expect=1), "another key"),
        (verify(write_payloads(tmp_path / "plain", PAYLOADS), expect=1), "no flow"),
        (verify(write_payloads(tmp_path / "empty", []), expect=1), "no whole UDP datagram"),
    ]:
        assert reason in result.said
        assert result.payloads is None


def test_unsigned_flows_beside_a_signed_one_are_listed_and_not_written(sign, verify):
    signed = sign()
    other = timed(datagram(b"query", port=port) for port in range(1, 13))
    signed.write_bytes(pcap([*other, *make.frames_of(signed)]))
    result = verify(signed)
    assert (result.payloads, result.stats["unsigned"]) == (PAYLOADS, 12)
    assert "239.1.2.3:1 unsigned 1\n" in result.table
    assert "more unsigned flows: 2" in result.table


def test_batches_that_offloading_joined_are_split(flowsign, sign, verify):
    signed = sign("--block-size", 8)
    write_payloads(signed, make.offloaded(payloads_of(signed), 4))
    assert verify(signed).payloads == PAYLOADS
    assert "40 trailers in 5 blocks" in flowsign("inspect", signed).stdout


@pytest.mark.parametrize("container", [pcap, make.pcapng, lambda f: gzip.compress(pcap(f), 0)])
def test_a_cut_file_is_named_and_is_no_forgery(sign, verify, container):
    signed = sign()
    signed.write_bytes(container(make.frames_of(signed))[:-40])
    result = verify(signed)
    assert "cut short after frame 39" in result.said
    assert (result.payloads, result.stats["inputs"][0]["cut"]) == (PAYLOADS[:-1], 1)


def test_a_short_snap_length_is_named_and_is_no_forgery(sign, verify):
    signed = sign(capture=plain_capture([b"short", bytes(500)]))
    frames = make.frames_of(signed)
    for snap, expect, payloads in [(300, 0, [b"short"]), (64, 1, None)]:
        signed.write_bytes(pcap(frames, snap=snap))
        result = verify(signed, expect=expect)
        assert "short snap length" in result.said
        assert (result.payloads, sum(result.stats["rejected"].values())) == (payloads, 0)


def test_only_periods_before_a_compromise_count(sign, verify, keys):
    key = keys("evolving", "--forward-secure", "--key-period", "1d", "--lifetime", "16d")
    signed = sign(key=key)
    now = datetime.now(timezone.utc).replace(microsecond=0)
    later = verify(signed, "--compromised-at", (now + timedelta(2)).isoformat(), trust=key.pub)
    assert later.payloads == PAYLOADS
    earlier = (now - timedelta(hours=1)).isoformat()
    result = verify(signed, "--compromised-at", earlier, trust=key.pub, expect=1)
    assert "40 key_not_allowed" in result.table


def with_bad_crc(packed):
    return packed[:-8] + bytes(4) + packed[-4:]


@pytest.mark.parametrize(
    ("capture", "flags", "cause"),
    [
        (b"", (), "as a capture"),
        (b"just some text, longer than a header", (), "give a pcap or pcapng"),
        (pcap([], link=105), (), "802.11"),
        (pcap([]), (), "nothing to sign"),
        (PLAIN + b"\xff" * 100, (), "past frame 40"),
        (with_bad_crc(gzip.compress(PLAIN)), (), "gzip"),
        (PLAIN, ("--filter", "udp prot 1"), "bad filter"),
        (PLAIN, ("--filter", "port 1"), "matches no datagram"),
        (PLAIN, ("--mtu", 100), "room"),
        (plain_capture([make.rtp_packet(1, b"a"), b"b"]), ("--rtp",), "frame 2"),
        (plain_capture([make.rtp_packet(1, bytes(1450))]), ("--rtp",), "raise --mtu"),
        (plain_capture(PAYLOADS, ports=(1, 2)), ("--stream", "one"), "several destinations"),
        (plain_capture([b""] * 1025, ports=range(1025)), (), "more than 1024"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failed_run_names_the_cause_and_keeps_the_old_output(
    flowsign, keys, tmp_path, capture, flags, cause
):
    (tmp_path / "in").write_bytes(capture)
    (tmp_path / "out").write_text("old")
    assert cause in flowsign("sign", "--key", keys().key, *flags, "in", "out", expect=2).stderr
    assert (tmp_path / "out").read_text() == "old"
    assert sorted(os.listdir()) == ["in", "out"]


def test_a_path_that_cannot_be_opened_is_named(flowsign, keys, sign):
    for paths in [("absent", "out"), (sign(), "absent/out")]:
        assert "No such file" in flowsign("verify", "--trust", keys().pub, *paths, expect=2).stderr


def test_a_full_disk_leaves_no_half_file(flowsign, keys, sign):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    signed = sign()
    for command in [("sign", "--key", keys().key), ("verify", "--trust", keys().pub)]:
        result = flowsign(*command, signed, "out", expect=2, preexec_fn=limit_files)
        assert "cannot write 'out'" in result.stderr
        assert os.listdir() == [signed.name]


def test_an_output_never_replaces_an_input(flowsign, keys, sign):
    signed = sign()
    os.symlink(signed, "soft")
    os.link(signed, "hard")
    for command, flag, key in [("sign", "--key", keys().key), ("verify", "--trust", keys().pub)]:
        before = signed.read_bytes(), key.read_bytes()
        for paths in [
            *((signed, output) for output in (signed, "soft", "hard", key)),
            ("-", signed),
            ("--stats-json", signed, signed, "out"),
        ]:
            with signed.open("rb") as stdin:
                result = flowsign(command, flag, key, *paths, expect=2, stdin=stdin)
            assert "would replace" in result.stderr
        assert (signed.read_bytes(), key.read_bytes()) == before


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_ends_a_pipe_cleanly_and_a_kill_leaves_nothing(spawn, tool, keys, verify, how):
    process = spawn(tool, "sign", "--key", keys().key, "-", "out", stdin=subprocess.PIPE)
    # Longer than a pipe holds, so that reading has begun when the write returns.
    process.stdin.write(plain_capture([bytes(1000)] * 2000))
    process.stdin.flush()
    if how == signal.SIGKILL:
        process.stop(-how, how)
        assert os.listdir() == [process.log_path.name]
    else:
        process.stop(0, how)
        assert "a signal ended" in process.log
        assert verify("out").stats["delivered"] > 0


def test_progress_shows_only_on_a_terminal(flowsign, tmp_path):
    path = tmp_path / "large.pcap"
    path.write_bytes(pcap(timed([datagram(bytes(60_000))] * 150)))
    screen, terminal = pty.openpty()
    flowsign("inspect", path, stderr=terminal)
    os.close(terminal)
    assert re.search(rb"\r\[#+ +\] +\d+%", os.read(screen, 4096))
    os.close(screen)
    assert not flowsign("inspect", path).stderr


def test_inspect_explains_a_capture(flowsign, sign):
    signed = sign("--chaining", "spliced")
    signed.write_bytes(pcap([*make.frames_of(signed), *timed([datagram(b"query", port=53)])]))
    text = re.sub(" +", " ", flowsign("inspect", signed).stdout)
    for part in ("41 frames, not verified", f"{FLOW} spliced 40", "239.1.2.3:53 unsigned 1 5"):
        assert part in text
    filtered = flowsign("inspect", "--filter", "port 5000", signed).stdout
    assert FLOW in filtered and "239.1.2.3:53" not in filtered
    assert "unsigned datagram of 5 bytes" in flowsign("inspect", "--frame", 41, signed).stdout
    assert "no frame 42" in flowsign("inspect", "--frame", 42, signed, expect=2).stderr


def test_inspect_explains_a_packet_as_a_frame_as_bytes_and_in_hex(flowsign, sign, tmp_path):
    signed = sign()
    packet = payloads_of(signed)[6]
    (tmp_path / "packet").write_bytes(packet)
    text = flowsign("inspect", "packet").stdout
    assert "6: leaf 1 of a block of depth 3" in text
    assert flowsign("inspect", "--frame", 7, signed).stdout.endswith(text)
    assert flowsign("inspect", "-", input=packet.hex(":") + "\n").stdout == text
    assert "not a capture" in flowsign("inspect", "-", input="words", expect=2).stderr


def test_inspect_explains_a_key_and_keeps_its_secret(flowsign, keys):
    text = flowsign("inspect", keys().key).stdout
    assert keys().pub.read_text().split()[0] in text
    assert keys().key.read_text().split(":")[-1].strip() not in text


def test_the_stored_recording_still_opens_however_old(verify):
    result = verify(SAMPLES / "recording.pcap", "--stream", "sample", trust=SAMPLES / "sender.pub")
    assert b"".join(result.payloads) == (SAMPLES / "payloads.txt").read_bytes()
    assert result.stats["lost"] == 0
