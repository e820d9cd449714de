"""The recency of 16-bit words, as in Ryabko's book stack.

Predicts: that words last seen a certain number of steps ago are more or less likely to come next.
Fair because: whatever its age, each word comes next with chance 1/65,536. So the recurrences at an
age are bet against the time that words have spent at that age, gaps still open included.
Catches: shuffling tables, lagged generators and states that wander in a small region.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from randtest.codes.protocol import Bettor, Counter
from randtest.codes.shared.windows import Counts, cache_sized
from randtest.core.jit import kernel
from randtest.core.result import Finding
from randtest.core.samples import Array
from randtest.evidence.capital import log2_mean
from randtest.evidence.rates import log2_all_rates_off, log2_one_rate_off, oddest_bin
from randtest.stream.chunks import Chunk, Setup
from randtest.stream.words import WORDS_16, WordKind

NEVER = 0
BATCH = 1024
# The clock has 32 bits, and is set back before a chunk could overflow it.
LATEST_TIME = 1 << 31


@kernel
def _find_gaps(words: Array, now: int, last_seen: Array, longest: np.uint32, gaps: Array) -> None:
    """In two loops, since the second vectorises."""
    for start in range(0, words.size, BATCH):
        batch, found, first = words[start : start + BATCH], gaps[start:], np.uint32(now + start)
        for index in range(batch.size):
            word = batch[index]
            found[index], last_seen[word] = last_seen[word], first + index
        for index in range(batch.size):
            found[index] = min(np.uint32(first + np.uint32(index) - found[index]), longest)


@kernel
def _running_totals(gaps: Array, last_seen: Array, now: int, totals: Array) -> None:
    """[0, a]: recurrences at ages up to a. [1, a]: the steps that words spent at those ages."""
    at_risk = 0  # every sighting begins a gap, which has ended or is still open
    for then in last_seen:
        if then != NEVER:
            totals[1, min(now - 1 - int(then), gaps.size - 1)] += 1
    for count in gaps:
        at_risk += count
    at_risk -= totals[1, 0]
    totals[1, 0] = 0
    for age in range(1, gaps.size - 1):
        ending = gaps[age] + totals[1, age]
        totals[0, age] = totals[0, age - 1] + gaps[age]
        totals[1, age] = totals[1, age - 1] + at_risk
        at_risk -= ending


@cache
def _binnings(ages: int) -> list[Array]:
    """Each ends with the edge of its last bin."""
    doublings = np.geomspace(1, ages + 1, 2 * ages.bit_length())[:-1].astype(int) - 1
    return [
        np.arange(min(ages, 1 << 14) + 1),
        np.arange(0, ages + 1, max(1, ages >> 10)),
        np.arange(0, ages + 1, max(1, ages >> 4)),
        np.array(sorted({*doublings.tolist(), ages})),
    ]


class Gap(Counter):
    costly = splits = True

    def __init__(self, kind: WordKind = WORDS_16, ages: int = 1 << 17) -> None:
        self._kind = kind
        self.label = f"{kind.bits}-bit words"
        self._last_seen = np.zeros(kind.size, np.uint32)
        self._gaps = Counts(ages + 2)  # the last cell: longer, or a first sighting
        self._now = self._dawn = ages + 2  # so that NEVER is long ago
        self._binnings = _binnings(ages)

    def update(self, chunk: Chunk) -> None:
        if self._now > LATEST_TIME:
            seen, back = self._last_seen != NEVER, self._now - self._dawn
            self._last_seen[seen] = np.maximum(self._last_seen[seen], back + 1) - back
            self._now = self._dawn
        for words in cache_sized(chunk.words(self._kind).new):
            longest, gaps = np.uint32(self._dawn - 1), np.empty(words.size, np.uint32)
            _find_gaps(words, self._now, self._last_seen, longest, gaps)
            self._gaps.add(gaps)
            self._now += words.size

    def tally(self) -> Array:
        """Recurrences, and steps at risk, for the bins of each binning in turn."""
        totals = np.zeros((2, self._dawn), np.int64)
        _running_totals(self._gaps.totals(), self._last_seen, self._now, totals)
        return np.concatenate([np.diff(totals[:, edges]) for edges in self._binnings], axis=1)

    def score(self, tally: Array) -> float:
        return log2_mean([_scores(events, expected) for _, events, expected in self._bins(tally)])

    def explain(self, tally: Array) -> Finding:
        edges, events, expected = max(self._bins(tally), key=lambda bins: max(_scores(*bins[1:])))
        odd = oddest_bin(events, expected)
        shortest, longest = int(edges[odd]) + 1, int(edges[odd + 1])
        gap = f"{shortest:,}" if shortest == longest else f"{shortest:,} to {longest:,}"
        return Finding(
            f"The {self.label} recur at uneven gaps: after {gap} steps {events[odd]:,} times, "
            f"where chance gives {expected[odd]:,.1f}.",
            {
                "symbol": self.label,
                "gaps": [shortest, longest],
                "count": int(events[odd]),
                "expected": float(expected[odd]),
            },
        )

    def _bins(self, tally: Array) -> Iterator[tuple[Array, Array, Array]]:
        start = 0
        for edges in self._binnings:
            events, at_risk = tally[:, start : (start := start + edges.size - 1)]
            yield edges, events, at_risk / self._last_seen.size


def _scores(events: Array, expected: Array) -> tuple[float, float]:
    return log2_all_rates_off(events, expected), log2_one_rate_off(events, expected)


def build(setup: Setup) -> list[Bettor]:
    return [Gap()]
