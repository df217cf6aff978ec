"""Keys change while send and recv run."""

import shutil
import signal

import pytest

from live_support import STREAM, numbered, sign_lines, transmit, url


@pytest.fixture
def running(start, keys, receiver, udp, free_port, tmp_path):
    class Running:
        def __init__(self, pair=None):
            pair = pair or keys()
            self.key = tmp_path / "live.key"
            self.trust = tmp_path / "trusted"
            shutil.copy(pair.key, self.key)
            shutil.copy(pair.pub, self.trust)
            self.player, self.port = udp(), free_port()
            self.recv = receiver(trust=self.trust, to=url(self.player))
            endpoints = (url(self.port), url(self.recv.port))
            self.send = start("send", "--key", self.key, *STREAM, *endpoints)
            self.carried = 0

        def carry_until(self, condition):
            """Keeps packets in flight, and checks that each one arrives."""

            def carry():
                lines = numbered(self.carried + 4)[self.carried :]
                transmit(self.port, lines)
                assert [self.player.recv(100) for _ in lines] == lines
                self.carried += len(lines)
                return condition()

            self.recv.wait_for(carry)

        def reload(self, process, answer="flowsign: reloaded"):
            before = process.log.count(answer)
            process.send_signal(signal.SIGHUP)
            self.carry_until(lambda: process.log.count(answer) > before)
            self.carry_until(lambda: True)

        def stop(self):
            sent, received = self.send.stop(), self.recv.stop()
            assert (received["delivered"], received["lost"]) == (self.carried, 0)
            assert sum(received["rejected"].values()) == 0
            return sent, received

    return Running


def test_rotation_loses_no_packet(running, keys):
    flow, new = running(), keys("effs", "--scheme", "effs")
    flow.trust.write_text(keys().pub.read_text() + new.pub.read_text())
    flow.reload(flow.recv)
    shutil.copy(new.key, flow.key)
    flow.reload(flow.send)
    shutil.copy(new.pub, flow.trust)
    flow.reload(flow.recv)
    sent, received = flow.stop()
    assert (sent["reloads"], received["reloads"], received["sessions"]) == (1, 2, 2)


def test_a_bad_file_keeps_the_old_keys(running):
    flow = running()
    flow.trust.write_text(flow.trust.read_text()[:30])
    flow.key.unlink()
    for process, path in ((flow.recv, flow.trust), (flow.send, flow.key)):
        flow.reload(process, "the old keys stay")
        assert str(path) in process.log
    assert [stats["reload_failures"] for stats in flow.stop()] == [1, 1]


def test_a_removed_key_stops_inside_a_cached_block(keys, udp, receiver, tmp_path):
    signed = sign_lines(udp(), keys().key, [b"before\n", b"after\n"], "--period", "5s")
    trust = shutil.copy(keys().pub, tmp_path)
    recv = receiver("--trust", keys("spare").pub, trust=trust)
    transmit(recv.port, signed[:1])
    recv.wait_for(recv.output.read_bytes)
    shutil.copy(keys("other").pub, trust)
    recv.send_signal(signal.SIGHUP)
    recv.wait_for_log("reloaded")
    transmit(recv.port, signed[1:2])
    assert recv.stop()["rejected"]["unknown_key"] == 1
    assert recv.output.read_bytes() == b"before\n"


def test_a_forward_secure_key_evolves_on_schedule(running, keys):
    flow = running(
        keys("evolving", "--forward-secure", "--key-period", "1s", "--lifetime", "10min")
    )
    versions = set()
    flow.carry_until(lambda: versions.add(flow.key.read_bytes()) or len(versions) == 2)
    flow.reload(flow.send)
    flow.carry_until(lambda: versions.add(flow.key.read_bytes()) or len(versions) == 3)
    sent, _ = flow.stop()
    assert 0 < sent["key_seconds_left"] < 600


@pytest.mark.parametrize(
    ("limit", "allowed"),
    [("stream=test from=2020-01-01", True), ("stream=other", False), ("before=2020-01-01", False)],
)
def test_a_trust_file_limits_a_key(keys, udp, receiver, tmp_path, limit, allowed):
    lines = [keys("other").pub.read_text().strip(), f"{keys().pub.read_text().strip()} {limit}"]
    (tmp_path / "trusted").write_text("\ufeff" + "\r\n\r\n".join(lines))
    recv = receiver(trust=tmp_path / "trusted")
    transmit(recv.port, sign_lines(udp(), keys().key, numbered(1))[:1])
    stats = recv.stop()
    assert (stats["delivered"], stats["rejected"]["key_not_allowed"]) == (allowed, not allowed)
