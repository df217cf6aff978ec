"""The rate and the delay of `send` and `recv` over sockets, beside two pairs that sign nothing.

To work on one row, name it, and a rate too if the search is not wanted:

    cd scripts && python3 -m lab.live_bench row iptv flowsign on --rate 50000
"""

import argparse
import functools
import math
import os
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from lab import lan
from lab.ends import keygen
from lab.relay_pair import RelayPair, Relays, Trial, bare, signed, socat
from lab.report import Table, at_least, at_most, run_suite
from lab.system import LabError, run_main

_MOST_LOSS = 0.001
_LOWEST_RATE, _HIGHEST_RATE = 16_000, 4_096_000
_HALVINGS = 7  # of that range's logarithm, which leaves steps of 4%
_TRIAL_SECONDS = 1.0
_CALM_RATE = 1000
_CALM_SECONDS = 2
_CALM_ROUNDS = 10
_OFFLOADS = {"on": True, "off": False}
_PERCENTILES = ["p50 (µs)", "p99 (µs)", "p99.9 (µs)"]
_CPU = ["sender CPU (µs)", "receiver CPU (µs)"]


@dataclass
class Workload:
    size: int
    scheme: str
    targets: dict[str, float]  # the least multiple of each unsigned pair's rate


_WORKLOADS = {
    "iptv": Workload(1316, "ed25519", {"socat": 1}),
    "bulk-effs": Workload(1024, "effs", {"socat": 3, "bare": 0.5}),
}


def _pairs(folder: Path, workload: Workload, period: str = "5ms") -> dict[str, Relays]:
    key = keygen(folder, workload.scheme)
    return {"socat": socat, "bare": bare, "flowsign": signed(key, period)}


def _highest_rate(pair: RelayPair) -> Trial:
    low: float = _LOWEST_RATE
    high: float = _HIGHEST_RATE
    best = None
    for _ in range(_HALVINGS):
        rate = math.sqrt(low * high)
        trial = pair.run(rate, _TRIAL_SECONDS)
        if _MOST_LOSS <= trial.loss < 0.1:  # one pause of the machine must not end the search
            trial = pair.run(rate, _TRIAL_SECONDS)
        if trial.loss < _MOST_LOSS:
            low, best = rate, trial
        else:
            high = rate
    if best is None:
        raise LabError(f"even {high:,.0f} datagrams a second are too many: is the machine busy?")
    return best


def rates(folder: Path, name: str) -> Table:
    workload = _WORKLOADS[name]
    table = Table(
        f"{name}: the highest rate of {workload.size}-byte datagrams with under 0.1% loss",
        ["relays", "offloads", "datagrams a second", *_CPU, "sender (MB)", "receiver (MB)"],
    )
    largest = 0.0
    for mode, offloads in _OFFLOADS.items():
        reached = {}
        for kind, relays in _pairs(folder, workload).items():
            with lan.Lan() as network:
                pair = RelayPair(network, relays, offloads, workload.size)
                best, memory = _highest_rate(pair), pair.peak_mb()
            figures = [*((us, 2) for us in best.cpu_us), *((mb, 1) for mb in memory)]
            table.add_row(kind, mode, int(round(best.rate, -3)), *figures)
            largest = max(largest, *memory)
            reached[kind] = best.rate
        for kind, bound in workload.targets.items():
            ratio = reached["flowsign"] / reached[kind]
            table.targets.append(at_least(f"flowsign / {kind}, offloads {mode}", ratio, bound))
    table.targets.append(at_most("peak resident memory, overload included (MB)", largest, 32))
    table.notes.append(
        f"Each trial lasts {_TRIAL_SECONDS:g} s, and what comes over 20 ms after its end is lost. "
        "socat and bare sign nothing; bare is flowsign's socket layer. The source and the sink "
        "share the cores with both relays. CPU is for each datagram, with the kernel's share."
    )
    return table


def _calm_trial(relays: Relays, mode: str) -> Trial:
    with lan.Lan() as network:
        pair = RelayPair(network, relays, _OFFLOADS[mode], _WORKLOADS["iptv"].size)
        return pair.run(_CALM_RATE, _CALM_SECONDS)


def delay(folder: Path) -> Table:
    table = Table(
        f"Delay from source to sink at {_CALM_RATE:,} iptv datagrams a second",
        ["relays", "offloads", *_PERCENTILES, "p99 of the median round", *_CPU],
    )
    key = keygen(folder, "ed25519")
    # Datagrams that travel alone give offloads nothing to join.
    cases = {
        ("socat", "on"): socat,
        ("bare", "on"): bare,
        ("flowsign, period 0", "on"): signed(key, "0"),
        ("flowsign, period 5 ms", "on"): signed(key),
        ("flowsign, period 5 ms", "off"): signed(key),
    }
    with ExitStack() as cleanup:
        _keep_cores_awake(cleanup)
        rounds = [
            {case: _calm_trial(relays, case[1]) for case, relays in cases.items()}
            for _ in range(_CALM_ROUNDS)
        ]
    best = {}
    for case in cases:
        trials = sorted((each[case] for each in rounds), key=lambda trial: trial.delays_us[1])
        if trials[0].loss > 0.01:
            raise LabError(f"{case[0]} lost {trials[0].loss:.1%} at a low rate")
        best[case] = trials[0].delays_us
        figures = [*best[case], trials[len(trials) // 2].delays_us[1], *trials[0].cpu_us]
        table.add_row(*case, *((us, 0) for us in figures))

    unsigned = best["socat", "on"]
    added = best["flowsign, period 0", "on"][0] - unsigned[0]
    table.targets.append(at_most("period 0, p50 over socat's (µs)", added, 200))
    for mode in _OFFLOADS:
        added = best["flowsign, period 5 ms", mode][1] - unsigned[1]
        table.targets.append(at_most(f"5 ms, offloads {mode}, p99 over socat's (µs)", added, 5500))
    table.notes.append(
        f"The pairs take turns for {_CALM_ROUNDS} rounds of {_CALM_SECONDS} s, and each keeps the "
        "round with its lowest p99. Loops of idle priority keep the cores from sleeping."
    )
    return table


def _keep_cores_awake(cleanup: ExitStack) -> None:
    """A virtual core that has gone to sleep can take milliseconds to wake."""
    for core in os.sched_getaffinity(0):
        loop = ["bash", "-c", "while ((SECONDS < 900)); do :; done"]
        lan.start(cleanup, ["taskset", "-c", str(core), "chrt", "--idle", "0", *loop])


def _one_row(folder: Path, arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="lab.live_bench row")
    parser.add_argument("workload", choices=_WORKLOADS)
    parser.add_argument("relays", choices=["socat", "bare", "flowsign"])
    parser.add_argument("offloads", choices=_OFFLOADS)
    parser.add_argument("--rate", type=float, nargs="+", help="datagrams a second")
    parser.add_argument("--seconds", type=float, default=_TRIAL_SECONDS, help="for each rate")
    parser.add_argument("--period", default="5ms")
    options = parser.parse_args(arguments)
    workload = _WORKLOADS[options.workload]
    relays = _pairs(folder, workload, options.period)[options.relays]
    table = Table(" ".join(arguments[:3]), ["rate", "loss (%)", *_PERCENTILES, *_CPU])
    with lan.Lan() as network:
        pair = RelayPair(network, relays, _OFFLOADS[options.offloads], workload.size)
        trials = [pair.run(rate, options.seconds) for rate in options.rate or []]
        for trial in trials or [_highest_rate(pair)]:
            figures = [100 * trial.loss, *trial.delays_us, *trial.cpu_us]
            table.add_row((trial.rate, 0), *((figure, 2) for figure in figures))
    print(table.text())


def main() -> int:
    lan.isolate()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if sys.argv[1:2] == ["row"]:
            _one_row(folder, sys.argv[2:])
        else:
            tables = {load: functools.partial(rates, folder, load) for load in _WORKLOADS}
            run_suite({**tables, "delay": functools.partial(delay, folder)})
    return 0


if __name__ == "__main__":
    run_main(main)
