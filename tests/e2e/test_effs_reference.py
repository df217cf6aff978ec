"""effs/ and the Python implementation agree on keys, and accept each other's signatures."""

import random
import subprocess
from pathlib import Path

import pytest

from reference import effs

SEED = bytes(range(32))
MESSAGE = b"a block's root"


@pytest.fixture
def library(build):
    def ask(*requests):
        lines = [
            " ".join(word.hex() if isinstance(word, bytes) else str(word) for word in request)
            for request in requests
        ]
        answers = subprocess.run(
            [build / "tests/effs/effs-driver"],
            input="\n".join(lines),
            capture_output=True,
            text=True,
            check=True,
        )
        return [bytes.fromhex(answer) for answer in answers.stdout.split()]

    return ask


@pytest.mark.parametrize(
    ("bits", "k", "t"),
    [(48, 5, 3), (144, 256, 1), (384, 16, 16), (512, 64, 2), (1024, 43, 3), (2048, 128, 1)],
)
def test_both_ways(library, bits, k, t):
    secret = effs.SecretKey.from_seed(SEED, bits, k, t)
    public = secret.public_key()
    encoded, encoded_public, theirs = library(("sign", SEED, bits, k, t, MESSAGE))
    assert encoded == secret.encode()
    assert encoded_public == public.encoded

    ours = secret.sign(MESSAGE)
    for level in range(1, t + 1):
        assert public.verify(MESSAGE, theirs, level)
        assert library(("verify", public.encoded, MESSAGE, ours, level)) == [b"\x01"]


def test_same_verdict_on_altered_signatures_at_every_level(library):
    secret = effs.SecretKey.from_seed(SEED, 256, 32, 4)
    public = secret.public_key()
    signature = secret.sign(MESSAGE)
    choose = random.Random(1)
    cases = []
    for at in range(len(signature)):
        altered = bytearray(signature)
        altered[at] ^= 1 << choose.randrange(8)
        cases += [(bytes(altered), level) for level in (1, 2, 3, 4)]

    verdicts = library(*(("verify", public.encoded, MESSAGE, *case) for case in cases))
    assert verdicts == [bytes([public.verify(MESSAGE, *case)]) for case in cases]
    # What passes is a change to a y above the level checked: 3 + 2 + 1 of them, 32 bytes each.
    assert verdicts.count(b"\x01") == 6 * 32


def test_the_stored_sample_still_holds(library):
    lines = (Path(__file__).parents[1] / "vectors/effs.txt").read_text().splitlines()
    sample = {name: bytes.fromhex(value) for name, value in map(str.split, lines)}
    keys = library(("sign", sample["seed"], 2048, 64, 2, MESSAGE))[:2]
    assert keys == [sample["secret-key"], sample["public-key"]]
    signed = sample["message"], sample["signature"], 2
    assert library(("verify", sample["public-key"], *signed)) == [b"\x01"]
    assert effs.PublicKey(sample["public-key"]).verify(*signed)
