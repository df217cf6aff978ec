"""The library and the Python verifier give every datagram the same verdict."""

import hashlib
import json
import random
from pathlib import Path

import pytest

from flow_library import Library
from reference import flow
from reference.trust import Trust

VECTORS = Path(__file__).parents[1] / "vectors"
STREAM = b"239.1.2.3:5000"
SCHEMES = ["ed25519", "ecdsa", "rsa", "effs", "effs-levels", "ed25519-fs"]
# A minute into the period of the sample forward-secure key.
START = 1_767_243_660_000


@pytest.fixture(scope="module")
def library(build):
    return Library(build)


def sample_key(scheme):
    return [(VECTORS / f"keys/{scheme}.{half}").read_bytes() for half in ("key", "pub")]


def python_verify(public, stream, timed_batches, **options):
    verifier = flow.Verifier(Trust(public.decode()), stream, **options)
    results = [verifier.receive(each, now) for now, batch in timed_batches for each in batch]
    return results, verifier.lost


@pytest.mark.parametrize("name", ["tree", "spliced", "pieces", "rtp", *SCHEMES[1:]])
def test_stored_flows_still_hold(library, name):
    vector = json.loads((VECTORS / f"flow/{name}.json").read_text())
    public, stream, now = vector["key"].encode(), vector["stream"].encode(), vector["now_ms"]
    wire = [bytes.fromhex(case["datagram"]) for case in vector["datagrams"]]
    results = [
        (case["verdict"], bytes.fromhex(case["delivers"]) if "delivers" in case else None)
        for case in vector["datagrams"]
    ]
    expected = results, vector["lost"]
    assert python_verify(public, stream, [(now, wire)]) == expected
    assert library.verify(public, stream, [(now, [each]) for each in wire]) == expected
    assert library.verify(public, stream, [(now, wire)], direct=1) == expected


def random_payload(choose, rtp):
    if not rtp:
        return choose.randbytes(choose.choice([0, 1, 20, 20, 20, 200, 200, 1316, 4000]))
    padding = choose.choice([0, 0, 1, 40])
    header = bytes([0xA0 if padding else 0x80, 33]) + choose.randbytes(10)
    return header + choose.randbytes(choose.choice([0, 160, 1200])) + bytes([padding] * padding)


def random_payloads(choose, rtp=False):
    now, timed = START, []
    for _ in range(60):
        now += choose.choices([0, 1, 6, 1100], [40, 8, 6, 1])[0]
        timed.append((now, random_payload(choose, rtp)))
    return timed


def altered(choose, datagram):
    if choose.random() < 0.1:
        return choose.choice([datagram[1:], datagram[:-1], b"\0" + datagram, datagram[-40:]])
    reach = min(len(datagram), choose.choice([4, 32, 60, 300, len(datagram)]))
    changed = bytearray(datagram)
    changed[-1 - choose.randrange(reach)] ^= 1 << choose.randrange(8)
    return bytes(changed)


def impaired(choose, wire):
    """Loses, repeats, alters and reorders."""
    placed = []
    for place, datagram in enumerate(wire):
        copies = [datagram] * choose.choices([0, 1, 2], [1, 7, 2])[0]
        copies += [altered(choose, datagram) for _ in range(choose.randrange(3))]
        placed += [(place + choose.expovariate(1 / 4), copy) for copy in copies]
    return [datagram for _, datagram in sorted(placed)]


FORMS = [(scheme, form) for scheme in SCHEMES for form in ("tree", "spliced")]
FORMS += [("ed25519", "each"), ("ed25519", "rtp"), ("ecdsa", "rtp")]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("scheme", "form"), FORMS)
def test_same_verdicts_on_a_bad_link(library, scheme, form, seed):
    choose = random.Random(f"{scheme} {form} {seed}")
    secret, public = sample_key(scheme)
    rtp = form == "rtp"
    timed = random_payloads(choose, rtp)
    shape = {"rtp": 1} if rtp else {"chaining": form, "tree_size": 50}
    wire = library.sign(secret, STREAM, timed, **shape)
    now, sent = timed[-1][0], [payload for _, payload in timed]

    results, lost = python_verify(public, STREAM, [(now, wire)])
    assert ([payload for _, payload in results if payload is not None], lost) == (sent, 0)

    # A millisecond for each arrival keeps the budget for failed checks full.
    arrivals = impaired(choose, wire)
    for step, direct in ((1, 0), (16, 1)):
        batches = [(now + at, arrivals[at : at + step]) for at in range(0, len(arrivals), step)]
        results, lost = python_verify(public, STREAM, batches)
        assert library.verify(public, STREAM, batches, direct=direct) == (results, lost)

        verdicts = [verdict for verdict, _ in results]
        accepted = [each for each, v in zip(arrivals, verdicts, strict=True) if v == "accepted"]
        assert sorted(accepted) == sorted(set(arrivals) & set(wire))
        assert {"replayed", "forged", "malformed"} <= set(verdicts)


@pytest.mark.parametrize("scheme", ["ed25519", "ed25519-fs"])
def test_both_follow_splices_past_junk_signatures(library, scheme):
    secret, public = sample_key(scheme)
    timed = [(START, bytes([i])) for i in range(40)]
    *earlier, newest = library.sign(secret, STREAM, timed, "spliced", block_size=4)
    junk = [each[:-124] + bytes(64) + each[-60:] for each in earlier]
    batches = [(START, [newest, *reversed(junk)])]

    results, lost = python_verify(public, STREAM, batches, splices=True)
    assert library.verify(public, STREAM, batches) == (results, lost)
    assert [payload for _, payload in results[:0:-1]] == [payload for _, payload in timed]

    results, lost = python_verify(public, STREAM, batches)
    assert library.verify(public, STREAM, batches, direct=1) == (results, lost)
    assert [verdict for verdict, _ in results] == ["accepted"] + ["forged"] * len(junk)


def test_each_ticket_leads_to_the_ticket_or_the_salt_before_it(library):
    secret, _ = sample_key("ed25519")
    wire = library.sign(secret, STREAM, [(START, b"")] * 2050, "each")
    tickets, salts = [each[-32:-24] for each in wire], [each[-24:-20] for each in wire]
    prefix = b"\x11flowsign/1/ticket" + wire[0][-20:-16]
    before = [hashlib.sha256(prefix + ticket).digest()[:8] for ticket in tickets[1:]]

    assert [i for i, ticket in enumerate(before) if ticket != tickets[i]] == [2047]
    assert [i for i, ticket in enumerate(before) if ticket[:4] == salts[i]] == [2047]


@pytest.mark.parametrize(
    ("age", "verdict"),
    [(-10_001, "stale"), (-10_000, "accepted"), (10_003, "accepted"), (10_004, "stale")],
)
def test_same_bounds_on_age(library, age, verdict):
    secret, public = sample_key("ed25519")
    batches = [(START + age, library.sign(secret, STREAM, [(START, b"news")])[:1])]
    results, lost = python_verify(public, STREAM, batches)
    assert library.verify(public, STREAM, batches) == (results, lost)
    assert results[0][0] == verdict
