"""eFFS on plain integers, written from docs/effs.md. It shares no code with effs/."""

import hashlib
import itertools
import math
import secrets
from collections.abc import Iterator
from dataclasses import dataclass

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms


def blake(label: str, data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=32, person=f"eFFS1 {label}".encode()).digest()


def number(data: bytes) -> int:
    return int.from_bytes(data, "little")


def primes() -> Iterator[int]:
    return (n for n in itertools.count(2) if all(n % d for d in range(2, math.isqrt(n) + 1)))


def header(bits: int, k: int, t: int) -> bytes:
    return b"\x01" + bits.to_bytes(2, "little") + k.to_bytes(2, "little") + bytes([t])


def split_header(key: bytes) -> tuple[int, int, int, bytes]:
    return number(key[1:3]), number(key[3:5]), key[5], key[6:]


class PublicKey:
    def __init__(self, encoded: bytes) -> None:
        self.encoded = encoded
        bits, self.k, self.t, body = split_header(encoded)
        self.width = bits // 8
        self.n = number(body[: self.width])
        listed = number(body[self.width :])
        numbered = zip(range(listed.bit_length()), primes(), strict=False)
        self.v = [prime for i, prime in numbered if listed >> i & 1]
        self.challenge_size = (self.k * self.t + 7) // 8

    def fixed(self, numbers: list[int]) -> bytes:
        return b"".join(value.to_bytes(self.width, "little") for value in numbers)

    def challenge(self, xs: list[int], message: bytes) -> int:
        digest = blake("challenge", blake("public", self.encoded) + self.fixed(xs) + message)
        return number(digest) % (1 << self.k * self.t)

    def picked(self, values: list[int], b: int, level: int) -> int:
        bits = b >> (level - 1) * self.k
        return math.prod(value for j, value in enumerate(values) if bits >> j & 1)

    def verify(self, message: bytes, signature: bytes, level: int) -> bool:
        if len(signature) != self.challenge_size + (2 * self.t - 1) * self.width:
            return False
        b, rest = number(signature[: self.challenge_size]), signature[self.challenge_size :]
        numbers = [number(rest[at : at + self.width]) for at in range(0, len(rest), self.width)]
        ys, later_xs = numbers[:level], numbers[self.t :]
        if not all(0 < 2 * y < self.n for y in ys) or not all(0 < x < self.n for x in later_xs):
            return False
        zs = [y * y * self.picked(self.v, b, i) % self.n for i, y in enumerate(ys, 1)]
        return self.challenge([zs[0], *later_xs], message) == b and zs[1:] == later_xs[: level - 1]


@dataclass(frozen=True)
class SecretKey:
    bits: int
    k: int
    t: int
    p: int
    q: int

    @staticmethod
    def from_seed(seed: bytes, bits: int, k: int, t: int) -> "SecretKey":
        found = (c for c in candidates(seed, bits, k, t) if is_prime(c))
        first = next(found)
        second = next(prime for prime in found if prime != first)
        return SecretKey(bits, k, t, max(first, second), min(first, second))

    def encode(self) -> bytes:
        factors = (factor.to_bytes(self.bits // 16, "little") for factor in (self.p, self.q))
        return header(self.bits, self.k, self.t) + b"".join(factors)

    def public_key(self) -> PublicKey:
        squares = (
            i for i, v in enumerate(primes()) if is_square(v, self.p) and is_square(v, self.q)
        )
        listed = sum(1 << i for i in itertools.islice(squares, self.k))
        return PublicKey(
            header(self.bits, self.k, self.t)
            + (self.p * self.q).to_bytes(self.bits // 8, "little")
            + listed.to_bytes((listed.bit_length() + 7) // 8, "little")
        )

    def sign(self, message: bytes) -> bytes:
        key = self.public_key()
        # The squares form a group of odd order, where halving an exponent takes a root.
        half = ((self.p - 1) * (self.q - 1) // 4 + 1) // 2
        rs = [1 + secrets.randbelow(key.n - 1) for _ in range(self.t)]
        xs = [r * r % key.n for r in rs]
        b = key.challenge(xs, message)
        ys = [r * pow(key.picked(key.v, b, i), -half, key.n) % key.n for i, r in enumerate(rs, 1)]
        low_ys = [min(y, key.n - y) for y in ys]
        return b.to_bytes(key.challenge_size, "little") + key.fixed(low_ys + xs[1:])


def candidates(seed: bytes, bits: int, k: int, t: int) -> Iterator[int]:
    key = blake("primes", header(bits, k, t) + seed)
    for attempt in itertools.count():
        counter_and_nonce = bytes(8) + attempt.to_bytes(8, "little")
        stream = Cipher(algorithms.ChaCha20(key, counter_and_nonce), None).encryptor()
        yield number(stream.update(bytes(bits // 16))) | 3 | 3 << bits // 2 - 2


def is_prime(candidate: int) -> bool:
    """For numbers above 127 that are 3 modulo 4."""
    if any(candidate % divisor == 0 for divisor in range(3, 128, 2)):
        return False
    bases = itertools.islice(primes(), 12)
    return all(pow(base, candidate // 2, candidate) in (1, candidate - 1) for base in bases)


def is_square(small_prime: int, factor: int) -> bool:
    """By quadratic reciprocity, for a factor that is 3 modulo 4."""
    if small_prime == 2:
        return factor % 8 == 7
    return pow(-factor, small_prime // 2, small_prime) == 1
