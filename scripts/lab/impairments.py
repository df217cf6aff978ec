"""What a bad network does to each datagram. All chance comes from a seeded generator."""

from collections.abc import Callable
from random import Random

from lab import trailer

# What arrives in a datagram's place, each with its delay in seconds.
Arrivals = list[tuple[float, bytes]]
Impairment = Callable[[Random, bytes], Arrivals]


def clean(_: Random, datagram: bytes) -> Arrivals:
    return [(0, datagram)]


def random_loss(share: float) -> Impairment:
    return lambda random, datagram: [] if random.random() < share else [(0, datagram)]


class BurstLoss:
    """Gilbert-Elliott: a good state that loses nothing, and a bad one that loses most."""

    _LOSS_WHEN_BAD = 0.9

    def __init__(self, mean_good: float = 180, mean_bad: float = 20) -> None:
        self._leaving = {False: 1 / mean_good, True: 1 / mean_bad}
        self._bad = False

    def __call__(self, random: Random, datagram: bytes) -> Arrivals:
        self._bad ^= random.random() < self._leaving[self._bad]
        return [] if self._bad and random.random() < self._LOSS_WHEN_BAD else [(0, datagram)]


def reorder(random: Random, datagram: bytes) -> Arrivals:
    return [(random.uniform(0.001, 0.02) if random.random() < 0.25 else 0, datagram)]


def delay(seconds: float) -> Impairment:
    return lambda _, datagram: [(seconds, datagram)]


def duplicate(random: Random, datagram: bytes) -> Arrivals:
    return [(0, datagram)] * random.choice([1, 1, 2, 3])


def replay(random: Random, datagram: bytes) -> Arrivals:
    later = [(random.uniform(0.02, 0.2), datagram)] if random.random() < 0.25 else []
    return [(0, datagram), *later]


def _flip_bit(random: Random, datagram: bytes, position: int) -> bytes:
    altered = bytearray(datagram)
    altered[position] ^= 1 << random.randrange(8)
    return bytes(altered)


def corrupt(random: Random, datagram: bytes) -> Arrivals:
    if random.random() < 0.9:
        return [(0, datagram)]
    return [(0, _flip_bit(random, datagram, trailer.checked_position(random, datagram)))]


def truncate(random: Random, datagram: bytes) -> Arrivals:
    return [(0, datagram if random.random() < 0.9 else datagram[: random.randrange(len(datagram))])]


def forge(random: Random, datagram: bytes) -> Arrivals:
    """An altered copy gets there first, and must not shut out the original."""
    if random.random() < 0.8 or not datagram:
        return [(0, datagram)]
    # Half of the changes fall near the end, where the fields and the signature are.
    reach = random.choice([len(datagram), min(len(datagram), 128)])
    return [(0, _flip_bit(random, datagram, -1 - random.randrange(reach))), (0, datagram)]


def chain(*steps: Impairment) -> Impairment:
    def apply(random: Random, datagram: bytes) -> Arrivals:
        arrivals = clean(random, datagram)
        for step in steps:
            arrivals = [(a + b, out) for a, data in arrivals for b, out in step(random, data)]
        return arrivals

    return apply


def everything() -> Impairment:
    return chain(
        random_loss(0.05), BurstLoss(), corrupt, truncate, forge, duplicate, replay, reorder
    )
