"""Faint parity checks among three words at any two long lags.

Predicts: the xor of two neighbouring bits of the next word, from the same bits at two lags.
Fair because: the check is learnt from earlier chunks, and half of all next words satisfy it.
Catches: lagged Fibonacci generators whose output is xored with a counter or other slow sequence.
Two neighbouring bits of a sum are linear three times in four, and xoring each word with one just
before it cancels much of the counter.
"""

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from randtest.codes.learner import Learner, Rule, Search
from randtest.codes.protocol import Bettor
from randtest.codes.shared.xor_rule import Term, leaning
from randtest.core.jit import kernel, popcount
from randtest.core.samples import Array
from randtest.stream.chunks import Chunk, Setup
from randtest.stream.words import WordKind

TIMES = 3 << 12
STEPS = (1, 2)
LONGEST_LAGS = (128, 640, 1536, 4608)
LEAST_Z = 5.5


@kernel
def _best_lags(rows: Array) -> tuple[int, int, int]:
    """The two rows whose xor with row 0 is least balanced, and its excess of ones over zeros."""
    count, length = rows.shape
    best = best_near = best_far = 0
    pair = np.empty(length, np.uint64)
    for near in range(1, count):
        for k in range(length):
            pair[k] = rows[0, k] ^ rows[near, k]
        for far in range(near + 1, count):
            ones = 0
            for k in range(length):
                ones += popcount(pair[k] ^ rows[far, k])
            if abs(2 * ones - 64 * length) > abs(best):
                best, best_near, best_far = 2 * ones - 64 * length, near, far
    return best_near, best_far, best


def _search(kind: WordKind, longest: int, chunk: Chunk) -> Iterator[Rule]:
    length = TIMES + longest + max(STEPS)
    words = chunk.words(kind)
    values = words.values[-length:]
    if values.size < length:
        return
    # A counter cancels better at some bits than at others, so each search also tries its own.
    for low, step in itertools.product((0, 1 + words.stop % 67 % (kind.bits - 2)), STEPS):
        lane = ((values >> low ^ values >> low + 1) & 1).astype(np.uint8)
        shifted = sliding_window_view(lane[step:] ^ lane[:-step], TIMES)[::-1][: longest + 1]
        rows = np.ascontiguousarray(np.packbits(shifted, axis=1)).view(np.uint64)
        near, far, excess = _best_lags(rows)
        if abs(excess) > LEAST_Z * TIMES**0.5:
            terms = [Term(lag + more, 3 << low) for lag in (0, near, far) for more in (0, step)]
            yield leaning(kind, terms, int(excess > 0), 2 * TIMES)
            return


class FarTriples(Learner):
    def __init__(self, kind: WordKind) -> None:
        super().__init__()
        self.searches = [
            Search(
                partial(_search, kind, longest),
                needs=(TIMES + longest + max(STEPS)) * kind.bits / 8,
                work=longest * (longest + 256),
            )
            for longest in LONGEST_LAGS
        ]


def build(setup: Setup) -> list[Bettor]:
    return [FarTriples(kind) for kind in setup.word_kinds if kind.is_binary and kind.bits > 8]
