"""The few fields of docs/protocol.md that an observer of a flow needs."""

from random import Random
from typing import NamedTuple

_FIXED_SIZE = 32
_LOG_HEAD_SIZE = 28
_SPLICED = 0x12
_LARGEST_SIGNATURE = 580  # forward-secure
_WHOLE, _LAST_PIECE, _HEARTBEAT = 0, 3, 4


class Leaf(NamedTuple):
    session: int
    sequence: int
    kind: int

    @property
    def has_payload(self) -> bool:
        return self.kind < _HEARTBEAT

    @property
    def ends_payload(self) -> bool:
        return self.kind in (_WHOLE, _LAST_PIECE)


def leaf(datagram: bytes) -> Leaf:
    fixed = datagram[-_FIXED_SIZE:]
    word = int.from_bytes(fixed[28:30], "big")
    position = word & 0x7FF
    index = position - (1 << position.bit_length() - 1)
    first_sequence = int.from_bytes(fixed[16:20], "big")
    return Leaf(int.from_bytes(fixed[12:16], "big"), first_sequence + index, word >> 13)


def checked_position(random: Random, datagram: bytes) -> int:
    """A byte whose change is always refused. A splice may vouch for a damaged signature."""
    after = len(datagram) - _FIXED_SIZE - _LOG_HEAD_SIZE
    while True:
        position = random.randrange(len(datagram))
        if datagram[-2] != _SPLICED or not after - _LARGEST_SIGNATURE <= position < after:
            return position
