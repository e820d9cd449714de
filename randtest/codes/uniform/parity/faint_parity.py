"""Parity checks of a few bits that hold only most of the time.

Predicts: the xor of a few bits of the next word, from bits of the words just before it.
Fair: the check is learnt from earlier chunks, and half of the next word's values satisfy it.
Catches: linear generators with an addition in the loop or on the way out, since a carry agrees with
the bits below it three times in four; also with a counter, whose low bits each phase fixes.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from randtest.codes.learner import Rule
from randtest.codes.shared.searcher import WordSearch, sizes
from randtest.codes.shared.xor_rule import check, has_fair_bits, is_convincing
from randtest.codes.uniform.parity.bit_relations import window_lanes
from randtest.codes.uniform.parity.row_triples import most_biased
from randtest.core.jit import kernel, popcount
from randtest.core.samples import Array
from randtest.stream.words import WordKind, Words

RUN_BITS = 16
MOST_MISSES_IN_64 = 17
LEAST_TIMES, MOST_TIMES = 2048, 32768
COUNTER_PERIOD = 16


@kernel
def _nearest_pairs(
    columns: Array, first: Array, second: Array, new: int, pairs: Array, table: Array, best: Array
) -> int:
    """Ones less zeros in the most lopsided xor found of an early and a late pair, put in `best`.

    Two pairs of bits that agree often will now and then agree RUN_BITS times running, and a table
    finds all such pairs of pairs at once. The first `new` pairs are the early ones.
    """
    blocks, extreme = len(columns), 0
    for block in range(blocks):
        for i in range(first.size):
            pairs[i] = columns[block, first[i]] ^ columns[block, second[i]]
        for shift in range(0, 64, RUN_BITS):
            for late in range(np.uint64(new), np.uint64(first.size)):
                table[np.uint16(pairs[late] >> shift)] = late
            for twice in range(2 * new):
                i = twice >> 1
                target = pairs[i] ^ -(twice & 1)
                j = table[np.uint16(target >> shift)]
                if popcount(target ^ pairs[j]) <= MOST_MISSES_IN_64:
                    excess = -64 * blocks
                    for at in range(blocks):
                        left = columns[at, first[i]] ^ columns[at, second[i]]
                        excess += 2 * popcount(
                            left ^ columns[at, first[j]] ^ columns[at, second[j]]
                        )
                    if abs(excess) > abs(extreme):
                        extreme, best[0], best[1] = excess, i, j
    return extreme


def search_quadruples(span: int, times: int, kind: WordKind, words: Words) -> Iterator[Rule]:
    """Up to four bits: a row of zeros stands for one that is not needed."""
    bits = window_lanes(words.values, kind.bits, span, times)
    columns = np.ascontiguousarray(np.concatenate([bits, np.zeros_like(bits[:1])]).T)
    first, second = (side.astype(np.uint32) for side in np.triu_indices(len(bits) + 1, 1))
    new = int(np.sum(first < kind.bits))  # a check can be moved to end at the newest word
    pairs, best = np.empty(first.size, np.int64), np.zeros(2, np.int64)
    table = np.full(1 << RUN_BITS, new, np.uint32)
    excess = _nearest_pairs(columns.view(np.int64), first, second, new, pairs, table, best)
    if is_convincing(excess, times, new * first.size):
        rows = (int(row) for row in (*first[best], *second[best]) if row < len(bits))
        yield check(kind, [divmod(row, kind.bits) for row in rows], int(excess > 0))


def _biased_triple(firsts: Array, rows: Array) -> tuple[list[int], int] | None:
    excess, best = most_biased(firsts, rows, overlapping=True)
    convincing = is_convincing(excess, 64 * rows.shape[1], _triples(len(firsts), len(rows)))
    return (best, int(excess > 0)) if convincing else None


def _triples(firsts: int, rows: int) -> int:
    return math.comb(rows, 3) - math.comb(rows - firsts, 3)


def _work(firsts: int, rows: int, times: int) -> float:
    return _triples(firsts, rows) * (2 + times / 1500) + rows * times / 3


def search_triples(span: int, times: int, kind: WordKind, words: Words) -> Iterator[Rule]:
    """Three terms, each a bit or the xor of two neighbours, at one phase of a counter.

    A bit of a sum, xored with the bit below, gives the addends' xor three times in four.
    """
    bits = window_lanes(words.values, kind.bits, span, times, COUNTER_PERIOD)
    bits = bits.reshape(span, kind.bits, -1)
    rows = np.stack([bits, bits ^ np.roll(bits, 1, axis=1)], axis=2).reshape(
        2 * span * kind.bits, -1
    )
    if found := _biased_triple(rows[: 2 * kind.bits], rows):
        terms = ((*divmod(row // 2, kind.bits), row % 2) for row in found[0])
        places = [(lag, (bit - k) % kind.bits) for lag, bit, more in terms for k in range(1 + more)]
        yield check(kind, places, found[1], COUNTER_PERIOD, words.stop - 1)


def search_behind_sum(span: int, times: int, kind: WordKind, words: Words) -> Iterator[Rule]:
    """Checks of four bits in a linear engine whose words are added before they are put out.

    A check on four xors of neighbours is faint, but holds at the next bits too: each row has a
    byte of them.
    """
    values = words.values[-(times + span - 1) :]
    uncarried = values ^ values >> 1
    places = [(lag, bit) for lag in range(span) for bit in range(kind.bits - 9, -1, -1)]
    octets = np.array([uncarried[span - 1 - lag :][:times] >> bit for lag, bit in places], np.uint8)
    rows = octets.view(np.uint64)
    if found := _biased_triple(rows[1:] ^ rows[0], rows[1:]):
        chosen = (places[row + 1] for row in (-1, *found[0]))
        yield check(kind, [(lag, bit + k) for lag, bit in chosen for k in (7, 8)], found[1])


def ladder(kind: WordKind) -> Iterator[WordSearch]:
    """Each rung has twice the times, and a window that is wider by a quarter of the first."""
    for rung, times in enumerate(sizes(LEAST_TIMES, MOST_TIMES) if has_fair_bits(kind) else ()):
        width = 1 + rung / 4
        span = math.ceil(width * min(256, 8 * kind.bits + 64) / kind.bits)
        work = (span + 3) * span * kind.bits**2 * times / 40
        yield WordSearch(partial(search_quadruples, span, times), times + span, work)
        span = math.ceil(width * 80 / kind.bits)
        work = _work(2 * kind.bits, 2 * span * kind.bits, 2 * times)
        yield WordSearch(
            partial(search_triples, span, 2 * times), COUNTER_PERIOD * 2 * times + span, work
        )
        if kind.bits > 16:
            span = math.ceil(width * 160 / kind.bits)
            rows = span * (kind.bits - 8)
            work = _work(rows, rows, 8 * times)
            yield WordSearch(partial(search_behind_sum, span, times), times + span, work)
