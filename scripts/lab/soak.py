"""A long flow to a clean receiver and a badly impaired one, watching each process's memory."""

import itertools
from pathlib import Path

from lab import impairments as impair
from lab.ends import Outcome, Receiver, Sender
from lab.lan import Lan
from lab.relay import Relay, payloads
from lab.report import Table, at_most
from lab.stations import LanStation

RECEIVERS = ["clean", "everything"]
_RATE = 1000
_SAMPLES = 10
_FLAT_KIB = 256
_MOST_MB = 32
_SIZES = [1316] * 30 + [200, 4000]


def run(key: Path, minutes: int, seed: int) -> tuple[list[Outcome], Table]:
    names = ["send", *(f"recv, {name}" for name in RECEIVERS)]
    table = Table("Peak resident memory so far (KiB)", ["payloads", *names])
    flow = payloads(seed, _SIZES)
    step = minutes * 60 * _RATE // _SAMPLES
    samples = []
    with Lan() as network:
        receivers = [
            Receiver(LanStation(network, number, 4), key, impairment, str(seed))
            for number, impairment in enumerate([impair.clean, impair.everything()], 1)
        ]
        for receiver in receivers:
            receiver.start()
        relay = Relay(Sender(LanStation(network, 0, 4), key), receivers)
        tools = [relay.sender.tool, *(receiver.tool for receiver in receivers)]
        for sample in range(1, _SAMPLES + 1):
            relay.play_without_overflow(itertools.islice(flow, step), _RATE)
            samples.append([tool.peak_resident_kib() for tool in tools])
            table.add_row(sample * step, *samples[-1])
        relay.finish()
    for name, sizes in zip(names, zip(*samples, strict=True), strict=True):
        table.targets += [
            at_most(f"{name}, growth (KiB)", sizes[-1] - sizes[0], _FLAT_KIB),
            at_most(f"{name}, peak (MB)", sizes[-1] * 1024 / 1e6, _MOST_MB),
        ]
    return [receiver.outcome for receiver in receivers], table
