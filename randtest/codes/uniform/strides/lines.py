"""Three words, a long power of two apart, that lie on a line.

Predicts: the low bits of the next word, as twice the word a stride back less the word two back.
Fair because: the new word is fresh, so k of its bits are right with chance 2^-k.
Catches: congruential generators modulo a power of two, even behind a shuffling table, which leaves
only one triple in thousands in step.
"""

from functools import partial

import numpy as np

from randtest.codes.protocol import Bettor
from randtest.codes.uniform.strides.visits import Probe, Strided, WindowPlan, stride_finding
from randtest.core.result import Finding
from randtest.core.samples import Array
from randtest.evidence.capital import log2_mean
from randtest.evidence.hits import log2_hit_capital
from randtest.stream.chunks import Setup
from randtest.stream.words import WordKind

PLAN = WindowPlan("u2", scale=256, longest=1 << 19)
LOW_BITS = (2, 8, 12, 14, 16)


class Lines(Probe):
    def __init__(self, word_bits: int, _length: int) -> None:
        self.hits = {bits: 0 for bits in LOW_BITS if bits <= word_bits}
        self._trials = self._best_bits = 0

    def bet(self, old: Array, middle: Array, new: Array, offset: int) -> None:
        bends = new - middle
        bends -= middle
        bends += old
        self._trials += bends.size
        gains = {}
        for bits in self.hits:
            self.hits[bits] += bends.size - int(np.count_nonzero(bends & (1 << bits) - 1))
            gains[bits] = log2_hit_capital(self.hits[bits], self._trials, 2.0**-bits)
        self._best_bits = max(gains, key=gains.__getitem__)
        self.log2_gain = log2_mean(list(gains.values()))

    def finding(self, kind: WordKind, step: int) -> Finding:
        bits = self._best_bits
        hits, expected = self.hits[bits], self._trials / 2**bits
        claim = (
            f"three in a row lie on a line in their low {bits} bits {hits:,} times, where chance "
            f"gives {expected:,.1f}"
        )
        return stride_finding(kind, step, claim, low_bits=bits, hits=hits, expected=expected)


def build(setup: Setup) -> list[Bettor]:
    return [
        Strided(kind, PLAN, partial(Lines, kind.bits))
        for kind in setup.word_kinds
        if kind.is_binary and kind.bits >= min(LOW_BITS)
    ]
