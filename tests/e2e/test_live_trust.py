"""Taking trust away fails closed, and a receiver says when it trusts nobody, or soon will."""

import re
import shutil
import signal
import subprocess
import time
from datetime import UTC, datetime

import pytest

from capture_support import Frame, datagram, pcap
from live_support import channel_stats, command_line, numbered, sign_lines, transmit, url


def reload(recv, answer="flowsign: reloaded"):
    before = recv.log.count(answer)
    recv.send_signal(signal.SIGHUP)
    recv.wait_for_log(answer, times=before + 1)


def line_of(pair, limits):
    return f"{pair.pub.read_text().strip()} {limits}\n"


def in_seconds(seconds):
    return datetime.fromtimestamp(int(time.time()) + seconds, UTC).isoformat()


@pytest.mark.parametrize("left", ["", "\ufeff\r\n", "# KEY", None])
def test_removing_the_only_key_trusts_nobody_until_it_is_back(keys, udp, receiver, tmp_path, left):
    signed = sign_lines(udp(), keys().key, numbered(2))
    trust = tmp_path / "trusted"
    shutil.copy(keys().pub, trust)
    recv = receiver(trust=trust)
    transmit(recv.port, signed[:1])
    recv.wait_for(recv.output.read_bytes)
    if left is None:
        trust.unlink()
    else:
        trust.write_text(left.replace("KEY", keys().pub.read_text()))
    reload(recv)
    assert "no key is trusted" in recv.log
    transmit(recv.port, signed[1:2])
    recv.wait_for(lambda: recv.stats.get("rejected", {}).get("unknown_key"), "the rejection")
    assert recv.stats["trusted_keys"] == 0
    shutil.copy(keys().pub, trust)
    reload(recv)
    transmit(recv.port, sign_lines(udp(), keys().key, [b"back\n"]))
    recv.stop()
    assert recv.output.read_bytes() == numbered(1)[0] + b"back\n"


def test_run_says_for_each_channel_when_trust_is_gone_or_ending(
    start, keys, udp, free_port, tmp_path
):
    trust, port = tmp_path / "trusted", free_port()
    trust.write_text(line_of(keys(), f"before={in_seconds(3600)}"))
    options = {"trust": trust, "stream": "test", "in": url(port)}
    run = start(*command_line("run", "recv", options, tmp_path / "run.toml"))
    run.wait_for_log("recv a: trust in the sender's key ends in")
    assert 3500 < run.wait_for(lambda: channel_stats(run))["trust_seconds_left"] <= 3600
    for text, warning in [
        (line_of(keys(), "stream='test'"), "no trusted key may"),
        ("", "no key is"),
    ]:
        trust.write_text(text)
        reload(run)
        assert f"recv a: {warning}" in run.log
        transmit(port, sign_lines(udp(), keys().key, numbered(1)))
    run.stop()
    assert channel_stats(run)["delivered"] == 0
    assert sum(channel_stats(run)["rejected"].values()) == 4


def test_a_channel_that_keeps_its_old_settings_says_that_trust_is_gone(
    start, keys, free_port, tmp_path
):
    trust, file = tmp_path / "trusted", tmp_path / "run.toml"
    shutil.copy(keys().pub, trust)
    options = {"trust": trust, "in": url(free_port())}
    run = start(*command_line("run", "recv", options, file))
    trust.write_text("")
    command_line("run", "recv", {**options, "trust": tmp_path / "missing"}, file)
    reload(run, "stay in use")
    run.stop()
    assert channel_stats(run)["trusted_keys"] == 0
    assert run.log.count("recv a: no key is trusted") == 1


def test_a_proxy_says_that_trust_is_gone(start, keys, free_port, tmp_path):
    trust, file = tmp_path / "trusted", tmp_path / "run.toml"
    shutil.copy(keys().pub, trust)
    listen = f'listen = "127.0.0.1:{free_port()}"\n'
    file.write_text(listen + '[proxy]\ntrust = "trusted"\nallow = "239.1.0.0/16"\n')
    run = start("run", file)
    assert "no key is trusted" not in run.log
    trust.write_text("")
    reload(run)
    assert "proxy: no key is trusted" in run.log


def test_one_bad_file_does_not_keep_the_key_of_another(keys, udp, receiver, tmp_path):
    stolen, other = shutil.copy(keys().pub, tmp_path), shutil.copy(keys("other").pub, tmp_path)
    recv = receiver("--trust", other, trust=stolen)
    (tmp_path / "sender.pub").write_text("")
    (tmp_path / "other.pub").write_text("nonsense")
    recv.send_signal(signal.SIGHUP)
    recv.wait_for(lambda: recv.stats.get("reload_failures"), "the reload")
    for pair in (keys(), keys("other")):
        transmit(recv.port, sign_lines(udp(), pair.key, [pair.pub.name.encode()])[:1])
    recv.stop()
    assert recv.output.read_bytes() == b"other.pub"


def test_a_pipe_that_was_read_keeps_its_keys(keys, udp, receiver):
    with subprocess.Popen(["cat", keys().pub], stdout=subprocess.PIPE) as source:
        recv = receiver(trust="/dev/stdin", stdin=source.stdout)
    reload(recv, "the old keys stay")
    transmit(recv.port, sign_lines(udp(), keys().key, numbered(1)))
    assert recv.stop()["delivered"] == 1


@pytest.mark.parametrize(
    ("limit", "slip"),
    [
        ("stream=\u201ctest\u201d", "quotes"),
        ("stream='test'", "quotes"),
        ("stream=other,test", "comma"),
        ("stream=udp://test", "not an endpoint"),
        ("stream=other", "such as 'other'"),
        ("before=2020-01-01", "dates leave out"),
        ("from=2199-01-01", "dates leave out"),
    ],
)
def test_every_load_that_leaves_no_key_is_explained(keys, receiver, tmp_path, limit, slip):
    (tmp_path / "trusted").write_text(line_of(keys(), limit))
    recv = receiver(trust=tmp_path / "trusted")
    reload(recv)
    warnings = [line for line in recv.log.splitlines() if "no trusted key may sign" in line]
    assert [slip in line for line in warnings] == [True, True]


def test_a_slip_in_the_next_key_is_named_while_the_old_one_works(keys, receiver, tmp_path):
    lines = [line_of(keys(), "stream=test"), line_of(keys("other"), "stream=test2")]
    (tmp_path / "trusted").write_text("".join(lines))
    recv = receiver(trust=tmp_path / "trusted")
    assert "limited" not in recv.log
    (tmp_path / "trusted").write_text("".join(lines).replace("test2", "'test'"))
    reload(recv)
    assert "quotes are part of the name" in recv.log


def test_a_time_that_flowsign_prints_is_a_date_in_a_trust_file(flowsign, keys, tmp_path):
    (tmp_path / "in.pcap").write_bytes(pcap([Frame(1_672_571_101_864_000_000, datagram(b"a"))]))
    printed = re.search(r"captured +(\S+)", flowsign("inspect", tmp_path / "in.pcap").stdout)[1]
    (tmp_path / "trusted").write_text(line_of(keys(), f"from={printed}"))
    assert "from 2023-01-01T11:05:01.864Z" in flowsign("inspect", tmp_path / "trusted").stdout


def test_the_end_of_the_key_in_use_is_announced(keys, udp, receiver, tmp_path):
    hour, day = in_seconds(3600), in_seconds(86400)
    spans = line_of(keys(), f"before={hour}") + line_of(keys(), f"from={hour} before={day}")
    (tmp_path / "trusted").write_text(spans + line_of(keys("other"), ""))
    recv = receiver("--metrics", tmp_path / "recv.prom", trust=tmp_path / "trusted")
    assert "trust_seconds_left" not in (tmp_path / "recv.prom").read_text()
    transmit(recv.port, sign_lines(udp(), keys().key, numbered(1)))
    recv.wait_for_log("ends in 23 hours")
    assert 86300 < recv.stop()["trust_seconds_left"] < 86400
    assert "# TYPE flowsign_recv_trust_seconds_left gauge" in (tmp_path / "recv.prom").read_text()


def test_a_date_that_arrives_is_announced(keys, receiver, tmp_path):
    (tmp_path / "trusted").write_text(line_of(keys(), f"before={in_seconds(3)}"))
    recv = receiver(trust=tmp_path / "trusted")
    recv.wait_for_log("date in the trust file has passed")
    assert recv.stop()["trust_seconds_left"] == 0
