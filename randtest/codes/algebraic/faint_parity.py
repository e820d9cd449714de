"""Parity checks of up to four bits that hold only most of the time.

Predicts: one or two bits of the next word, from bits of the few words before it.
Fair: the check is learnt from earlier chunks, and half of the next word's values satisfy it.
Catches: linear generators with an addition in the loop or on the way out, since a carry agrees with
the bits below it three times in four.

Two pairs of bits that agree often will now and then agree 16 times running, and a hash join finds
all such pairs of pairs at once.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from randtest.chunks import WordKind, Words
from randtest.codes.algebraic.matching import match
from randtest.codes.algebraic.parity import ParityCheck, bit_columns, has_fair_bits
from randtest.codes.algebraic.searcher import Search
from randtest.codes.learner import Rule
from randtest.samples import Array
from randtest.units import KIB

RUN_MASKS = [np.uint64(0xFFFF << shift) for shift in (0, 16, 32, 48)]
MOST_MISSES_IN_64 = 17
CONVINCING_SIGMAS = 7
DUE_BITS = 8 * 24 * KIB


def _candidates(columns: Array, new_bits: int) -> Array:
    """Rows of four columns that nearly cancel at some 64 times. The last column is all 0."""
    first, second = np.triu_indices(len(columns), 1)
    new = first < new_bits  # a check moved to end at the newest word has a bit there
    found = []
    for block in columns.T:
        pairs = block[first] ^ block[second]
        left, right = pairs[new], pairs[~new]
        for target in (left, ~left):
            for mask in RUN_MASKS:
                partner = match(target, right, mask)
                near = np.flatnonzero(
                    np.bitwise_count(target ^ right[partner]) <= MOST_MISSES_IN_64
                )
                found.append(np.stack([near, left.size + partner[near]]))
    chosen = np.concatenate(found, axis=1)
    return np.concatenate([first[chosen], second[chosen]]).T


def search(span: int, times: int, kind: WordKind, words: Words) -> Iterator[Rule]:
    bits = bit_columns(words.values[-(times + span - 1) :], kind.bits, span)
    columns = np.concatenate([bits, np.zeros_like(bits[:1])])
    candidates = _candidates(columns, kind.bits)
    ones = np.zeros(len(candidates), np.int64)
    for block in columns.T[:32]:
        ones += np.bitwise_count(np.bitwise_xor.reduce(block[candidates.T]))
    checked = min(times, 32 * 64)
    excess = 2 * ones - checked
    if excess.size and np.abs(excess).max() > CONVINCING_SIGMAS * checked**0.5:
        best = np.abs(excess).argmax()
        chosen, counts = np.unique(candidates[best], return_counts=True)
        odd = chosen[(counts % 2 == 1) & (chosen < len(bits))]
        yield ParityCheck(kind, odd, parity=int(excess[best] > 0))


def _search(kind: WordKind, bits: int, times: int) -> partial[Iterator[Rule]]:
    return partial(search, -(-bits // kind.bits), times)


def plan(kind: WordKind) -> Iterator[Search]:
    if has_fair_bits(kind):
        yield Search(_search(kind, min(256, 8 * kind.bits + 64), 2048), DUE_BITS // kind.bits, 1024)
        yield Search(_search(kind, 384, 16384), 8 * DUE_BITS // kind.bits, 1024, "deep")
