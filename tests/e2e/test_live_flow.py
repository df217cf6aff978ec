"""What goes into `send` comes out of `recv`."""

import itertools
import random
import signal
import subprocess
import time

import pytest

from conftest import run_tool, wait_until
from live_support import (
    STREAM,
    flipped,
    numbered,
    rtp_packet,
    sign_lines,
    transmit,
    url,
    wire,
)

LEVELS = ("levels", "--scheme", "effs", "--levels", "4")


@pytest.fixture
def pipe_through(flowsign, keys, receiver):
    def run(data, *flags, pair=None, receiving=()):
        pair = pair or keys()
        recv = receiver("--until-finished", *receiving, trust=pair.pub)
        arguments = ("--key", pair.key, *STREAM, *flags, "-", url(recv.port))
        flowsign("send", *arguments, input=data, text=False)
        return recv.finish(), recv.output.read_bytes()

    return run


@pytest.mark.parametrize("chaining", ["tree", "each", "spliced"])
@pytest.mark.parametrize("scheme", ["ed25519", "effs", "rsa", "ecdsa"])
def test_every_scheme_and_chaining(pipe_through, keys, scheme, chaining):
    data = random.Random(1).randbytes(20 * 1316 + 5)
    stats, output = pipe_through(
        data, "--chaining", chaining, pair=keys(scheme, "--scheme", scheme)
    )
    assert output == data
    assert (stats["delivered"], stats["lost"], sum(stats["rejected"].values())) == (21, 0, 0)


@pytest.mark.parametrize("flags", [("--period", "0"), ("--period", "250us"), ("--no-offload",)])
def test_lines_round_trip(pipe_through, flags):
    data = b"unix\n\nwindows\r\n\xff\x00\n" + b"x" * 5000 + b"\nno newline"
    stats, output = pipe_through(data, "--lines", *flags)
    assert (output, stats["delivered"]) == (data, 6)


def test_recv_can_end_each_payload_with_a_newline(pipe_through):
    assert pipe_through(b"abc\nef", "--record-size", 2, receiving=["--lines"])[1] == b"ab\nc\nef\n"


def test_empty_input_still_finishes(pipe_through):
    assert pipe_through(b"")[1] == b""


def test_a_slow_signer_holds_back_a_file(start, keys, udp, tmp_path):
    (tmp_path / "in").write_bytes(bytes(3000))
    key = keys("ecdsa", "--scheme", "ecdsa").key
    flags = ("--chaining", "each", "--record-size", 1, "--rate", "off")
    with (tmp_path / "in").open() as file:
        stats = start("send", "--key", key, *flags, "-", url(udp()), stdin=file).finish()
    assert (stats["payloads"], stats["refused"], stats["output_drops"]) == (3000, 0, 0)


@pytest.mark.parametrize("rate", ["100", "80kbit"])
def test_rate_holds_input_back(pipe_through, rate):
    began = time.monotonic()
    assert pipe_through(bytes(3100), "--record-size", 100, "--rate", rate)[0]["delivered"] == 31
    assert time.monotonic() - began >= 0.3


def test_records_do_not_depend_on_how_the_pipe_was_written(start, keys, udp):
    with wire(udp()) as signed:
        send = start("send", "--key", keys().key, "-", signed.url, stdin=subprocess.PIPE, bufsize=0)
        for packets in (7, 4, 1, 2, 5, 2):
            send.stdin.write(bytes(188 * packets))
        send.stdin.close()
        assert send.finish()["payloads"] == 3
    assert all(datagram.startswith(bytes(1316)) for datagram in signed.with_payload)


def test_a_line_too_long_is_left_out_and_reported(flowsign, keys, receiver):
    recv = receiver("--until-finished")
    arguments = ("--key", keys().key, *STREAM, "--lines", "-", url(recv.port))
    result = flowsign("send", *arguments, input="a\n" + "x" * 70_000 + "\nb\n", expect=2)
    recv.finish()
    assert "65507" in result.stderr
    assert recv.output.read_bytes() == b"a\nb\n"


def test_any_size_keeps_its_boundaries(start, keys, receiver, udp, free_port):
    player, port = udp(), free_port()
    recv = receiver(to=url(player))
    with wire(udp(), recv.port) as signed:
        send = start("send", "--key", keys().key, *STREAM, url(port), signed.url)
        for size in (0, 1, 1316, 1376, 1377, 1428, 1472, 9000, 65507):
            payload = random.Random(size).randbytes(size)
            transmit(port, [payload])
            assert player.recv(65536) == payload
        assert send.stop()["split"] == 5
    assert max(map(len, signed.seen)) <= 1472
    assert send.log.count("payloads over 1376 ") == 1, (
        "it says once which size would avoid splitting"
    )


def test_mtu_and_block_size_are_kept(keys, udp):
    signed = sign_lines(udp(), keys().key, numbered(10, 1000), "--mtu", 576)
    assert 400 < max(map(len, signed)) <= 576 - 28
    signed = sign_lines(udp(), keys().key, numbered(12), "--block-size", 4, "--period", "5s")
    assert len({datagram[-32:-4] for datagram in signed[:-1]}) == 3


def test_loss_duplication_and_reordering(keys, udp, receiver):
    lines = numbered(100)
    *signed, end = sign_lines(udp(), keys().key, lines, "--block-size", 8)
    chance = random.Random(2)
    arrivals = [chance.randrange(10, 100) for _ in range(100)]
    recv = receiver("--until-finished")
    transmit(recv.port, [*(signed[index] for index in arrivals), end])
    stats = recv.finish()
    once = list(dict.fromkeys(arrivals))
    assert recv.output.read_bytes() == b"".join(lines[index] for index in once)
    assert stats["lost"] == 100 - min(once) - len(once)
    assert stats["rejected"]["replayed"] == len(arrivals) - len(once)


def test_reordering_repairs_order_and_gives_up_on_a_gap(keys, udp, receiver):
    lines = numbered(6)
    signed = sign_lines(udp(), keys().key, lines)
    recv = receiver("--reorder", "300ms")
    transmit(recv.port, [signed[index] for index in (0, 2, 1, 5, 4)])
    expected = b"".join(lines[index] for index in (0, 1, 2, 4, 5))
    recv.wait_for(lambda: len(recv.output.read_bytes()) == len(expected))
    assert recv.output.read_bytes() == expected


def test_a_forgery_is_withheld_and_fails_a_finite_run(keys, udp, receiver):
    first, second, end = sign_lines(udp(), keys().key, [b"pay 10\n", b"pay 20\n"])
    recv = receiver("--until-finished")
    transmit(recv.port, [first, flipped(second, 4), end])
    assert recv.finish(expect=1)["rejected"]["forged"] == 1
    assert recv.output.read_bytes() == b"pay 10\n"


def test_a_replayed_end_does_not_end_a_finite_run(keys, udp, receiver):
    *_, old_end = sign_lines(udp(), keys().key, [b"old\n"])
    recv = receiver("--until-finished")
    transmit(recv.port, [old_end])
    recv.wait_for_log("the sender is idle")
    transmit(recv.port, sign_lines(udp(), keys().key, [b"new\n"]))
    assert recv.wait_for(recv.output.read_bytes) == b"new\n"


def test_a_finite_run_waits_for_a_payload_that_the_end_overtook(keys, udp, receiver):
    first, late, end = sign_lines(udp(), keys().key, [b"first\n", b"late\n"])
    recv = receiver("--until-finished", "--reorder", "5s")
    transmit(recv.port, [first, end])
    recv.wait_for_log("finished")
    transmit(recv.port, [late])
    assert recv.finish()["lost"] == 0
    assert recv.output.read_bytes() == b"first\nlate\n"


def test_a_restarted_sender_is_heard_at_once(flowsign, keys, receiver):
    recv = receiver()
    for text in ("one", "two"):
        flowsign("send", "--key", keys().key, *STREAM, "-", url(recv.port), input=text)
    assert recv.stop()["sessions"] == 2
    assert recv.output.read_bytes() == b"onetwo"


def test_the_first_authentic_copy_wins(flowsign, keys, udp, free_port, receiver):
    lines = numbered(20)
    with wire(udp()) as red, wire(udp()) as blue:
        arguments = ("--key", keys().key, *STREAM, "--lines", "-", red.url, blue.url)
        flowsign("send", *arguments, input=b"".join(lines), text=False)
    assert red.seen == blue.seen
    other = free_port()
    recv = receiver(url(other))
    transmit(other, [*red.with_payload[:5], flipped(red.with_payload[5])])
    recv.wait_for(lambda: recv.output.read_bytes() == b"".join(lines[:5]))
    transmit(recv.port, blue.with_payload)
    stats = recv.stop()
    assert recv.output.read_bytes() == b"".join(lines)
    assert [(path["datagrams"], path["first"]) for path in stats["inputs"]] == [(6, 5), (20, 15)]


def test_pacing_delays_each_packet(start, keys, udp, free_port):
    port, tap = free_port(), udp()
    start("send", "--key", keys().key, "--period", "150ms", "--pace", "200ms", url(port), url(tap))
    sent = []
    for payload in (b"first", b"later"):
        sent.append((payload, time.monotonic()))
        transmit(port, [payload])
        time.sleep(0.05)
    for payload, when in sent:
        wait_until(lambda payload=payload: tap.recv(2000).startswith(payload))
        assert time.monotonic() - when >= 0.195


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_flushes_the_open_block(start, keys, receiver, free_port, how):
    recv, port = receiver(), free_port()
    send = start("send", "--key", keys().key, *STREAM, "--period", "5s", url(port), url(recv.port))
    transmit(port, [b"pending"])
    assert send.stop(how=how)["payloads"] == 1
    assert recv.stop(how=how)["sender"] == "finished"
    assert recv.output.read_bytes() == b"pending"
    assert "signed 1," in send.log
    assert "delivered 1, lost 0, rejected 0" in recv.log


def test_a_signal_never_signs_half_a_line(start, keys, receiver):
    recv = receiver("--until-finished")
    arguments = ("--key", keys().key, *STREAM, "--lines", "--rate", "0.01", "-", url(recv.port))
    send = start("send", *arguments, stdin=subprocess.PIPE, bufsize=0)
    send.stdin.write(b"pay 1\npay 2\npay 30")
    recv.wait_for(recv.output.read_bytes)
    send.stop()
    recv.finish()
    assert recv.output.read_bytes() == b"pay 1\npay 2\n"
    assert "6 bytes" in send.log


def test_rtp_form_restores_padding_and_refuses_the_rest(start, keys, receiver, udp, free_port):
    player, port = udp(), free_port()
    recv = receiver(to=url(player))
    packets = [rtp_packet(1, b"plain"), rtp_packet(2, b"padded", b"\0\0\3")]
    with wire(udp(), recv.port) as signed:
        send = start("send", "--key", keys().key, *STREAM, "--rtp", url(port), signed.url)
        transmit(port, [b"not rtp", rtp_packet(0, bytes(1440)), *packets])
        assert [player.recv(2000) for _ in packets] == packets
        assert send.stop()["refused"] == 2
    assert [each[12 : -each[-1]] for each in signed.seen] == [b"plain", b"padded"]
    assert "RTP" in send.log


def test_rtp_form_says_when_padding_leaves_no_room(start, keys, udp, free_port):
    port = free_port()
    send = start("send", "--key", keys().key, "--rtp", url(port), url(udp()))
    transmit(port, [rtp_packet(1, b"padded", bytes(199) + bytes([200]))])
    send.wait_for_log("its own RTP padding")
    assert send.stop()["refused"] == 1


def test_defer_shares_one_check_among_spliced_blocks(keys, udp, receiver):
    lines = numbered(40)
    signed = sign_lines(udp(), keys().key, lines, "--chaining", "spliced", "--block-size", 1)
    recv = receiver("--defer", "1s")
    transmit(recv.port, signed)
    assert recv.stop()["signatures_checked"] < 10
    assert recv.output.read_bytes() == b"".join(lines)


def test_a_weak_level_needs_its_flag(flowsign, keys, free_port):
    arguments = ("--trust", keys(*LEVELS).pub, "--level", 1, url(free_port()), "-")
    message = flowsign("recv", *arguments, expect=2).stderr
    assert "32 bits" in message
    assert "--allow-weak-level" in message


def test_a_low_level_is_shown_and_raised_later(keys, udp, receiver):
    flags = ("--chaining", "each", "--mtu", 9000)
    signed = sign_lines(udp(), keys(*LEVELS).key, numbered(3), *flags)
    recv = receiver("--level", 1, "--allow-weak-level", trust=keys(*LEVELS).pub)
    # The block that opens a session is checked in full. Let that be the end.
    transmit(recv.port, signed[-1:])
    recv.wait_for(lambda: recv.stats.get("sessions"), "the session")
    in_last_level = -32 - 3 * 256 - 100  # before the fixed fields and the three x values
    transmit(recv.port, [signed[0], flipped(signed[1], in_last_level), signed[2]])
    recv.wait_for_log("unconfirmed")
    stats = recv.stop()
    assert (stats["delivered"], stats["blocks_raised"], stats["blocks_unconfirmed"]) == (3, 2, 1)
    assert "level 1, worth 32 bits" in recv.log


def test_a_low_level_is_shown_after_a_first_block_at_full_level(keys, udp, receiver):
    signed = sign_lines(udp(), keys(*LEVELS).key, numbered(2), "--chaining", "each", "--mtu", 9000)
    recv = receiver("--level", 1, "--allow-weak-level", trust=keys(*LEVELS).pub)
    for datagram, level in zip(signed[:2], ("level 4", "level 1, worth 32 bits"), strict=True):
        transmit(recv.port, [datagram])
        recv.wait_for_log(level)


def test_a_recording_holds_what_was_accepted_and_verifies(flowsign, keys, udp, receiver, tmp_path):
    signed = sign_lines(udp(), keys().key, [*numbered(5), b"x" * 3000])
    path = tmp_path / "kept.pcap"
    recv = receiver("--record", path)
    noise = [flipped(signed[0]), b"unsigned"]
    transmit(recv.port, itertools.chain(noise, signed, signed))
    assert recv.stop()["delivered"] == 6
    kept = path.read_bytes()
    assert [kept.count(each) for each in signed + noise] == [1] * len(signed) + [0, 0]
    flowsign("verify", "--trust", keys().pub, *STREAM, path)

    receiver("--record", path)
    (earlier,) = tmp_path.glob(f"{path.stem}-20*Z.pcap")
    assert earlier.read_bytes() == kept
    third = ("recv", "--trust", keys().pub, "--record", path, url(recv.port), "-")
    assert "another process is recording" in flowsign(*third, expect=2).stderr


def test_renaming_a_recording_starts_the_next(flowsign, keys, udp, receiver, tmp_path):
    signed = sign_lines(udp(), keys().key, numbered(2))
    path, earlier = tmp_path / "kept.pcap", tmp_path / "earlier.pcap"
    recv = receiver("--record", path, "--until-finished")
    transmit(recv.port, signed[:1])
    recv.wait_for(lambda: signed[0] in path.read_bytes())
    path.rename(earlier)
    transmit(recv.port, signed[1:])
    recv.finish()
    for file, expected in ((earlier, [1, 0, 0]), (path, [0, 1, 1])):
        assert [file.read_bytes().count(each) for each in signed] == expected
        flowsign("verify", "--trust", keys().pub, *STREAM, file)


def test_two_signed_legs_under_loss_give_one_gapless_rtp_flow(receiver, keys, udp):
    packets = [rtp_packet(number, b"%5d" % number) for number in range(90)]
    legs = []
    for name in ("red", "blue"):
        with wire(udp()) as signed:
            flags = ("--key", keys(name).key, *STREAM, "--record-size", len(packets[0]))
            run_tool("send", *flags, "-", signed.url, input=b"".join(packets), text=False)
        legs.append(signed.with_payload)
    with wire(udp()) as player:
        flags = ("--trust", keys("blue").pub, "--merge", "rtp")
        recv = receiver(*flags, trust=keys("red").pub, to=player.url)
        # Each leg loses a third, and never the same packet as the other.
        for number, both in enumerate(zip(*legs, strict=True)):
            transmit(recv.port, [each for leg, each in enumerate(both) if number % 3 != leg])
        stats = recv.stop()
    assert player.seen == packets
    assert stats["merged"] == len(packets) // 3
