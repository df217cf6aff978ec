"""Sends signed video to three receivers, two of them on bad links, and shows what each got."""

import argparse
import io
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

from lab import impairments as impair
from lab import lan
from lab.ends import Receiver, Sender, keygen
from lab.relay import Relay
from lab.report import Table
from lab.stations import LanStation, LoopbackStation, Station
from lab.system import run_main

_SECONDS = 4
_BIT_RATE = 8_000_000
_RECORD = 7 * 188
_LINKS = {
    "clean": impair.clean,
    "20% loss": impair.random_loss(0.2),
    "altered and replayed copies": impair.chain(impair.replay, impair.forge),
}


def _encode_video() -> bytes:
    command = (
        f"ffmpeg -nostdin -v error -f lavfi -i testsrc2=size=640x360:rate=25:duration={_SECONDS}"
        f" -c:v mpeg2video -b:v {_BIT_RATE * 3 // 4} -muxrate {_BIT_RATE} -f mpegts -"
    )
    return subprocess.run(command.split(), stdout=subprocess.PIPE, check=True).stdout


def _count_frames(video: bytes) -> int:
    command = "ffmpeg -v quiet -f mpegts -i - -vsync passthrough -f framecrc -"
    lines = subprocess.run(command.split(), input=video, capture_output=True, check=False).stdout
    return sum(not line.startswith(b"#") for line in lines.splitlines())


def _records(video: bytes) -> Iterator[bytes]:
    stream = io.BytesIO(video)
    return iter(lambda: stream.read(_RECORD), b"")


def _broadcast(video: bytes, key: Path, station: Callable[[int], Station]) -> list[Receiver]:
    receivers = []
    for number, (name, impairment) in enumerate(_LINKS.items(), 1):
        receivers.append(Receiver(station(number), key, impairment, seed=name))
        receivers[-1].recording = []
        receivers[-1].start()
    relay = Relay(Sender(station(0), key), receivers)
    relay.play_without_overflow(_records(video), _BIT_RATE / 8 / _RECORD)
    relay.finish()
    return receivers


def _summary(video: bytes, receivers: list[Receiver]) -> Table:
    table = Table(
        f"Sent {len(list(_records(video)))} packets, {_count_frames(video)} frames.",
        [
            "receiver",
            "arrived intact",
            "delivered",
            "lost",
            "rejected",
            "signatures checked",
            "frames",
        ],
    )
    for name, receiver in zip(_LINKS, receivers, strict=True):
        got, output = receiver.outcome, b"".join(receiver.recording or [])
        counts = got.intact, got.delivered, got.lost, got.rejected.total(), got.signatures
        table.add_row(name, *counts, _count_frames(output))
        remarks = ["delivered exactly what arrived intact" if got.exact else f"FAILED: {got}"]
        if output == video:
            remarks.append("the video is identical, byte for byte")
        if got.rejected:
            remarks.append(
                "rejected " + ", ".join(f"{n} {why}" for why, n in got.rejected.most_common())
            )
        table.notes.append(f"{name}: {'; '.join(remarks)}.")
    return table


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument("--loopback", action="store_true", help="use unicast and no namespaces")
    multicast = not parser.parse_args().loopback and lan.available()
    if multicast:
        lan.isolate()
    where = "multicast on a private LAN" if multicast else "unicast on loopback"
    print(
        f"{_SECONDS} s of ffmpeg video -> flowsign send -> {where} -> flowsign recv\n", flush=True
    )
    video = _encode_video()
    with tempfile.TemporaryDirectory() as folder, lan.Lan() if multicast else ExitStack() as site:

        def station(number: int) -> Station:
            return (
                LanStation(site, number, 4) if isinstance(site, lan.Lan) else LoopbackStation(site)
            )

        receivers = _broadcast(video, keygen(Path(folder)), station)
    print(_summary(video, receivers).text(), end="")
    return 0 if all(receiver.outcome.exact for receiver in receivers) else 1


if __name__ == "__main__":
    run_main(main)
