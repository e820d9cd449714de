"""Finds exact parity checks among the lowest bits of some words and two bits of their sums.

Each bit of each word, sum and difference is a candidate. It is reduced, modulo the lowest bits, to
a syndrome, and two candidates with the same syndrome make a check. Sorting finds them.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from randtest.core.jit import kernel
from randtest.core.samples import Array

MOST_CHECKS = 8
_NAME_BITS = 22  # of a key, which hold the candidate's index; the rest is its syndrome

# A row of the window, a bit, a sign and another row: that bit of row + sign * other.
Candidate = tuple[int, int, int, int]


class _Span:
    """The xors of some bit vectors, held as integers."""

    def __init__(self, vectors: Iterable[int]) -> None:
        self._basis: list[tuple[int, int]] = []
        for index, vector in enumerate(vectors):
            rest, used = self.reduce(vector)
            if rest:
                self._basis.append((rest, used | 1 << index))

    def reduce(self, vector: int) -> tuple[int, int]:
        """What is left of it, and a mask of the vectors that were xored in."""
        used = 0
        for base, sources in self._basis:
            if vector ^ base < vector:
                vector, used = vector ^ base, used ^ sources
        return vector, used

    def tables(self, length: int) -> Array:
        """For each byte of a vector, its part of the low 64 bits of what is left."""
        rests = np.array([self.reduce(1 << at)[0] % 2**64 for at in range(length)], np.uint64)
        chosen = np.arange(256, dtype=np.uint64)[:, None] >> np.arange(8, dtype=np.uint64) & 1
        return np.asarray(np.bitwise_xor.reduce(rests.reshape(-1, 1, 8) * chosen, axis=2))


@kernel
def _keys(
    planes: Array, sums: Array, tables: Array, fixed_row: int, fixed_bits: int, keys: Array
) -> int:
    """Adds 64 columns at once, a plane at a time. A row of `sums` is a row, a sign and a row."""
    _, bits, length = planes.shape
    syndromes = np.empty(bits, np.uint64)
    count = 0
    for index in range(len(sums)):
        row, sign, other = sums[index, 0], sums[index, 1], sums[index, 2]
        used, borrowing = np.uint64(-1 if sign else 0), np.uint64(-1 if sign < 0 else 0)
        syndromes[:] = 0
        for k in range(length):
            carry = np.uint64(0)
            for bit in range(bits):
                x, y = planes[row, bit, k], planes[other, bit, k] & used
                total, syndrome = x ^ y ^ carry, np.uint64(0)
                x ^= borrowing
                carry = x & y | carry & (x ^ y)
                for j in range(8):
                    syndrome ^= tables[8 * k + j, total >> np.uint64(8 * j) & np.uint64(255)]
                syndromes[bit] ^= syndrome
        # Below these bits a sum is linear in the lowest bits, or in the other word.
        for bit in range(fixed_bits if fixed_row in (row, other) else 1, bits):
            keys[count] = syndromes[bit] << np.uint64(_NAME_BITS) | np.uint64(index * bits + bit)
            count += 1
    return count


@kernel
def _twins(keys: Array, sums: Array, bits: int, found: Array) -> int:
    """Neighbours with one syndrome, unless they are the same bit of the same two rows."""
    count, names = 0, np.uint64((1 << _NAME_BITS) - 1)
    for i in range(1, keys.size):
        if keys[i] ^ keys[i - 1] <= names and count < len(found):
            one, two = np.int64(keys[i - 1] & names), np.int64(keys[i] & names)
            row, other = sums[one // bits, 0], sums[one // bits, 2]
            rows = sums[two // bits, 0], sums[two // bits, 2]
            if one % bits != two % bits or (rows != (row, other) and rows != (other, row)):
                found[count, 0], found[count, 1] = one, two
                count += 1
    return count


def _integer(bits: Array) -> int:
    return int.from_bytes(np.packbits(bits.astype(np.uint8) & 1, bitorder="little"), "little")


def exact_checks(
    window: Array, bits: int, fixed_row: int, fixed_bits: int
) -> Iterator[tuple[list[Candidate], int]]:
    """Bits whose xor is the same in every column, and that xor.

    The columns number a multiple of 64. The low `fixed_bits` of `fixed_row` are 0 in all of them.
    """
    count, columns = window.shape
    lowest = _Span([*map(_integer, window), (1 << columns) - 1])
    lanes = (window[:, None] >> np.arange(bits, dtype=window.dtype)[:, None]).astype(np.uint8) & 1
    planes = np.ascontiguousarray(np.packbits(lanes, axis=2, bitorder="little")).view("<u8")
    rows, (early, late) = np.arange(count), np.triu_indices(count, 1)
    groups = (rows, 0, rows), (early, 1, late), (early, -1, late), (late, -1, early)
    sums = np.concatenate([np.stack(np.broadcast_arrays(*group), 1) for group in groups])
    keys = np.empty(len(sums) * bits, np.uint64)
    keys = keys[: _keys(planes, sums, lowest.tables(columns), fixed_row, fixed_bits, keys)]
    keys.sort()
    singles = [[key] for key in keys[:MOST_CHECKS].tolist() if key < 1 << _NAME_BITS]
    pairs = np.empty((MOST_CHECKS, 2), np.int64)
    for names in singles + pairs[: _twins(keys, sums, bits, pairs)].tolist():
        check, total = [], 0
        for index, bit in (divmod(name, bits) for name in names):
            row, sign, other = sums[index].tolist()
            check.append((row, bit, sign, other))
            total ^= _integer(
                window[row] + window[other] * np.array(sign).astype(window.dtype) >> bit
            )
        rest, used = lowest.reduce(total)
        if not rest:
            yield (
                check + [(row, 0, 0, row) for row in range(count) if used >> row & 1],
                used >> count,
            )
