"""Finds the bits in which paired excerpts agree too often.

The pairs' xors are turned on their side, so that one vector instruction tries a pattern on hundreds
of pairs. Every pattern is made of two pieces, each within a byte.
"""

import math
from typing import NamedTuple

import numpy as np

from randtest.codes.uniform.followers.archive import DATA_BYTES, DATA_WORDS, MARKER
from randtest.core.jit import kernel, popcount
from randtest.core.samples import Array

# A carry is close to the bit below it, so sums leave parities of single bits and of neighbours.
PARITY_PIECES = np.array([1 << bit for bit in range(8)] + [3 << bit for bit in range(7)])
RUN_PIECES = np.array([0x07, 0x1C, 0x38, 0xE0, 0xFF])
_WIDTH = 64  # the words in a row of a tile


class Pattern(NamedTuple):
    """Two excerpts agree in the xor of some bits, or else in all of them."""

    parity: bool
    pieces: tuple[tuple[int, int], ...]  # a byte's index and mask; the last is after the marker


@kernel
def _turn_tile(differences: Array, start: int, pairs: int, bits: Array) -> None:
    """Make row b of `bits` hold bit b of a tile of pairs. Pairs beyond the last are all 0."""
    width = bits.shape[1]  # not a constant: short fixed loops are unrolled, not vectorised
    tile = bits.reshape(DATA_WORDS, 64 * width)
    for word in range(DATA_WORDS):
        source = differences[word][start : min(pairs, start + 64 * width)]
        for index in range(source.size):
            tile[word, index] = source[index]
        tile[word, source.size :] = 0
    for stage in range(6):
        step = np.uint64(1 << stage)
        low_halves = ~np.uint64(0) // ((np.uint64(1) << step) + np.uint64(1))
        for row in range(len(bits)):
            if not row >> stage & 1:
                lower = np.uint64(row + (1 << stage))
                for index in range(width):
                    swapped = (bits[row, index] >> step ^ bits[lower, index]) & low_halves
                    bits[row, index] ^= swapped << step
                    bits[lower, index] ^= swapped


@kernel
def _add_distances(bits: Array, free: Array, pieces: Array, parity: bool, distances: Array) -> None:
    """Add to distances[i, j], for j < i, the pairs that miss just one of the pieces i and j.

    Each byte of `free` has a row for each of `pieces`; row 0 is an empty piece that never misses.
    """
    width = bits.shape[1]
    spare = np.zeros(len(distances) * width + 8, np.uint64)
    skip = -np.int64(spare.ctypes.data) // 8 % 8  # loads that straddle cache lines are slow
    rows = spare[skip : skip + len(distances) * width].reshape(-1, width)
    for row in range(1, 1 + free.size * pieces.size):
        byte, piece = free[(row - 1) // pieces.size], pieces[(row - 1) % pieces.size]
        for bit in range(8):
            if piece >> bit & 1:
                missed, column = rows[row], bits[8 * byte + bit]
                for index in range(width):
                    old = missed[index]
                    missed[index] = old ^ column[index] if parity else old | column[index]
    first_after = 1 + (free < MARKER).sum() * pieces.size
    for row in range(0, len(rows), 4):  # four at a time, to share each load
        for other in range(row + 3 if row + 3 >= first_after else 1):
            first = second = third = fourth = 0
            for index in range(width):
                word = rows[other, index]
                first += popcount(word ^ rows[np.uint64(row), index])
                second += popcount(word ^ rows[np.uint64(row + 1), index])
                third += popcount(word ^ rows[np.uint64(row + 2), index])
                fourth += popcount(word ^ rows[np.uint64(row + 3), index])
            for step, total in enumerate((first, second, third, fourth)):
                distances[row + step, other] += total


@kernel
def _excess_bits(hits: int, trials: int, chance: float) -> float:
    """What the best bet on more hits than chance would have gained, in hindsight."""
    expected = trials * chance
    if hits <= expected:
        return 0.0
    on_misses = (trials - hits) * math.log2(max(trials - hits, 1) / (trials - expected))
    return hits * math.log2(hits / expected) + on_misses


@kernel
def _best_pieces(
    distances: Array, pairs: int, free: Array, pieces: Array, parity: bool, mask: Array
) -> float:
    """Write the best pattern's bytes to `mask`; return its gain less the cost of naming it."""
    count = 1 + free.size * pieces.size
    places, values = np.full(count, MARKER), np.zeros(count, np.int64)
    for row in range(1, count):
        places[row], values[row] = free[(row - 1) // pieces.size], pieces[(row - 1) % pieces.size]
    best, best_row, best_other, tried, fewest = -1.0, 0, 0, 1, pairs + 1
    for row in range(1 + (free < MARKER).sum() * pieces.size, count):
        tried += row
        for other in range(row):
            misses, trials, chance = distances[row, other], pairs, 0.5
            if parity:
                if misses >= fewest:
                    continue
                fewest = misses
            else:
                misses = (misses + distances[row, 0] + distances[other, 0]) // 2
                width = popcount(np.uint64(values[row]))
                if places[other] < MARKER:
                    trials -= distances[other, 0]
                else:
                    shared = values[row] if places[other] == places[row] else 0
                    width += popcount(np.uint64(values[other] & ~shared))
                chance = 1 / (1 << width)
            gain = _excess_bits(pairs - misses, trials, chance)
            if gain > best:
                best, best_row, best_other = gain, row, other
    at, value = places[best_other], values[best_other]
    mask[places[best_row]] = values[best_row]
    mask[at] = mask[at] ^ value if parity else mask[at] | value
    return best - math.log2(tried)


@kernel
def _search(differences: Array, pairs: int, free: Array, masks: Array, surprises: Array) -> None:
    """Results for runs go at index 0, and for parities at 1."""
    bits = np.empty((8 * DATA_BYTES, _WIDTH if pairs > 32 * _WIDTH else _WIDTH // 2), np.uint64)
    kinds = (RUN_PIECES, PARITY_PIECES)
    sides = [free.size * pieces.size // 4 * 4 + 4 for pieces in kinds]
    distances = [np.zeros((side, side), np.int64) for side in sides]
    for start in range(0, pairs, 64 * bits.shape[1]):
        _turn_tile(differences, start, pairs, bits)
        for kind, pieces in enumerate(kinds):
            _add_distances(bits, free, pieces, kind == 1, distances[kind])
    for kind, pieces in enumerate(kinds):
        surprises[kind] = _best_pieces(distances[kind], pairs, free, pieces, kind == 1, masks[kind])


def best_pattern(differences: Array, pairs: int, free: Array) -> tuple[float, Pattern]:
    """Its surprise, in bits beyond what the search would find by luck, and the pattern.

    `free` has the indices of the bytes to try, in order. The last lies after the marker.
    """
    masks, surprises = np.zeros((2, DATA_BYTES), np.uint8), np.empty(2)
    _search(differences, pairs, free, masks, surprises)
    kind = int(surprises.argmax())
    pieces = tuple((index, mask) for index, mask in enumerate(masks[kind].tolist()) if mask)
    return float(surprises[kind]), Pattern(kind == 1, pieces)
