"""Parity checks that take in the bits of one sum or difference of two words.

Predicts: the xor of some bits of the next word x[t] and of its sum with x[t-gap], from the past.
Fair: the check is learnt from earlier chunks. It is kept only if the highest bit that it reads of
the newest word and sum is in just one of them. Flipping that bit of x[t] then flips the check, so
half of the values satisfy it.
Catches: generators that mix additions with rotations and xors and put out their state. The lowest
bit of an addition has no carry, so some equation often has only one addition left.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from randtest.codes.learner import Rule
from randtest.codes.shared.searcher import WordSearch, relation_finding, sizes, trial_times
from randtest.codes.shared.xor_rule import has_fair_bits, masks_by_lag, parities
from randtest.codes.uniform.parity import bit_relations
from randtest.codes.uniform.parity.bit_relations import (
    length_needed,
    shortest_relation,
    window_lanes,
)
from randtest.core.result import Finding
from randtest.core.samples import Array
from randtest.stream.chunks import Chunk
from randtest.stream.words import WordKind, Words

LEAST_BITS = 12
LEAST_SPAN, MOST_SPAN = 16, 256
SIGNS = ((1, 1), (1, -1), (-1, 1))  # of x[t] and of x[t-gap]


def combined(values: Array, gap: int, signs: tuple[int, int]) -> Array:
    """Of each word that has `gap` before it."""
    newer, older = values[gap:], values[:-gap]
    return np.asarray((newer if signs[0] > 0 else -newer) + (older if signs[1] > 0 else -older))


@dataclass
class CarryCheck(Rule):
    kind: WordKind
    gap: int
    signs: tuple[int, int]
    masks: dict[int, int]  # by lag; here or in `sum_masks`, the least lag is 0
    sum_masks: dict[int, int]
    parity: int

    def __post_init__(self) -> None:
        plain, summed = self.masks.get(0, 0), self.sum_masks.get(0, 0)
        is_fair = plain.bit_length() != summed.bit_length()
        self.chance = self.kind.slack / 2 if is_fair else 1.0

    def test(self, chunk: Chunk) -> tuple[int, int]:
        words = chunk.words(self.kind)
        lags = sorted([*self.masks, *(lag + self.gap for lag in self.sum_masks)])
        times = trial_times(words, lags)
        if not times.size:
            return 0, 0
        values = words.values[times[0] - lags[-1] : times[-1] + 1]
        times = times - times[0] + lags[-1]
        of_sums = parities(combined(values, self.gap, self.signs), self.sum_masks, times - self.gap)
        hits = parities(values, self.masks, times) ^ of_sums == self.parity
        return int(np.count_nonzero(hits)), times.size

    def finding(self, hits: int, trials: int) -> Finding:
        older = f"x[t-{self.gap}]"
        total = dict(
            zip(SIGNS, (f"x[t] + {older}", f"x[t] - {older}", f"{older} - x[t]"), strict=True)
        )
        count = sum(mask.bit_count() for mask in (*self.masks.values(), *self.sum_masks.values()))
        return relation_finding(
            self.kind,
            f"The xor of {count} bits of the {self.kind.name}s x and of {total[self.signs]} "
            f"is {self.parity}",
            hits,
            trials,
            relation="carry",
            lags=list(self.masks),
            masks=list(self.masks.values()),
            gap=self.gap,
            signs=list(self.signs),
            sum_lags=list(self.sum_masks),
            sum_masks=list(self.sum_masks.values()),
            parity=self.parity,
        )


def search(gap: int, length: int, kind: WordKind, words: Words) -> Iterator[Rule]:
    values, bits = words.values[-(length + gap) :], kind.bits
    plain = window_lanes(values, bits, 1, length)
    for signs in SIGNS:
        # Bit 0 of the sum is left out: it is the xor of two plain bits.
        summed = window_lanes(combined(values, gap, signs), bits, 1, length)[1:]
        if found := shortest_relation(np.concatenate([plain, summed]), length):
            places = list(zip(found.lags, found.lanes, strict=True))
            masks = masks_by_lag((lag, lane) for lag, lane in places if lane < bits)
            sum_masks = masks_by_lag((lag, lane - bits + 1) for lag, lane in places if lane >= bits)
            rule = CarryCheck(kind, gap, signs, masks, sum_masks, found.parity)
            if sum_masks and rule.chance < 1:
                yield rule
                return


def ladder(kind: WordKind) -> Iterator[WordSearch]:
    """Checks over a span of words, with every gap up to half of it."""
    lanes = 2 * kind.bits - 1
    for span in (
        sizes(LEAST_SPAN, MOST_SPAN) if has_fair_bits(kind) and kind.bits >= LEAST_BITS else ()
    ):
        length = length_needed(lanes, span)
        work = len(SIGNS) * bit_relations.work(lanes, length)
        for gap in range(1, span // 2 + 1):
            yield WordSearch(partial(search, gap, length), length + gap, work)
