"""Linear recurrences that show once a multiplication has been undone.

Predicts: one bit of an odd multiple of the next word, as the xor of that bit for earlier words.
Fair: multiplier, bit and recurrence are learnt from earlier chunks. An odd multiplier permutes the
word's values, so half of them have the bit.
Catches: shift registers whose output is rotated by a few bits and multiplied, as in xoshiro256**.
Bit r of a product depends only on the multiplier's low r + 1 bits, so all inverses can be tried.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from randtest.codes.learner import Rule
from randtest.codes.shared.searcher import WordSearch, sizes
from randtest.codes.shared.xor_rule import has_fair_bits
from randtest.codes.uniform.parity import recurrence
from randtest.codes.uniform.parity.bit_relations import length_needed
from randtest.core.jit import kernel
from randtest.core.samples import Array
from randtest.stream.words import WordKind, Words

LEAST_DEGREE, MOST_DEGREE = 64, 8192
CONVINCING_BITS = 12


@kernel
def _degrees(values: Array, multipliers: Array, bits: Array, degrees: Array) -> None:
    """Of the shortest recurrence in each lane, by Massey's algorithm on 64 lanes at a time."""
    count = values.size
    newest_first = np.empty(count, np.uint64)
    for group in range(len(degrees)):
        for time in range(count):
            packed = np.uint64(0)
            for lane in range(np.uint64(64)):
                product = values[time] * multipliers[group, lane]
                packed |= (product >> bits[group, lane] & np.uint64(1)) << lane
            newest_first[count - 1 - time] = packed
        current, previous = np.zeros(count + 2, np.uint64), np.zeros(count + 2, np.uint64)
        current[0] = previous[count] = ~np.uint64(0)
        longest = 0
        for time in range(count):
            # Starting one place lower in `previous` at each step delays it.
            start, wrong, grows = np.uint64(count - 1 - time), np.uint64(0), np.uint64(0)
            for lag in range(np.uint64(longest + 1)):
                wrong ^= current[lag] & newest_first[start + lag]
            for lane in range(np.uint64(64)):
                degree = degrees[group, lane]
                longer = wrong >> lane & np.uint64(2 * degree <= time)
                grows |= longer << lane
                degrees[group, lane] = time + 1 - degree if longer else degree
                longest = max(longest, degrees[group, lane])
            for lag in range(np.uint64(longest + 1)):
                now, before = current[lag], previous[start + lag]
                current[lag] = now ^ before & wrong
                previous[start + lag] = now & grows | before & ~grows


def degrees_of(values: Array, multipliers: Array, bits: Array) -> Array:
    """For a multiple of 64 lanes."""
    degrees = np.zeros((bits.size // 64, 64), np.int64)
    _degrees(values.astype(np.uint64), multipliers.reshape(-1, 64), bits.reshape(-1, 64), degrees)
    return degrees.ravel()


def search(rotation: int, length: int, kind: WordKind, words: Words) -> Iterator[Rule]:
    # Lane 2^bit + k has the k-th odd multiplier. Lanes 0 and 1 are both the word's own lowest bit.
    lanes = np.arange(2 << rotation).clip(1)
    bits = np.log2(lanes).astype(np.int64)
    multipliers = 2 * (lanes - (1 << bits)) + 1
    degrees = degrees_of(words.values[-length:], *np.array([multipliers, bits], np.uint64))
    best = degrees.argmin()
    if length - 2 * degrees[best] > CONVINCING_BITS + rotation:
        lane = recurrence.Lane(kind, 1 << int(bits[best]), int(multipliers[best]))
        yield from recurrence.search([lane], length, kind, words)


def ladder(rotation: int, kind: WordKind) -> Iterator[WordSearch]:
    """It undoes rotations by up to so many bits."""
    applies = has_fair_bits(kind) and kind.bits > rotation
    for degree in sizes(LEAST_DEGREE, MOST_DEGREE) if applies else ():
        length = length_needed(1, degree) + rotation
        work = (2 << rotation) * length * (0.6 + length / 2500)
        yield WordSearch(partial(search, rotation, length), length, work)
