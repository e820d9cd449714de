"""Bets that the xor of some bits of nearby words is constant.

One of the bits is in the newest word. Where the range is a power of two, half of that word's values
satisfy the check, whatever came before.
"""

import math
from collections.abc import Iterable

import numpy as np

from randtest.codes.learner import Rule
from randtest.codes.shared.searcher import (
    is_power_of_two,
    relation_finding,
    term,
    trial_times,
    whenever,
)
from randtest.core.result import Finding
from randtest.core.samples import Array
from randtest.stream.chunks import Chunk
from randtest.stream.words import WordKind

MOST_BITS_SHOWN = 8
FALSE_CHECKS = 0.02  # for each search of random bits


def has_fair_bits(kind: WordKind) -> bool:
    return is_power_of_two(kind.size) and kind.slack < 1.5


def is_convincing(excess: float, times: int, checks: float) -> bool:
    """Whether the best of so many checks, with `excess` more ones than zeros, is worth a stake."""
    return excess**2 > 2 * times * math.log(checks / FALSE_CHECKS)


def masks_by_lag(places: Iterable[tuple[int, int]]) -> dict[int, int]:
    """From pairs of a lag and a bit, in the order of the lags. A pair that comes twice cancels."""
    masks: dict[int, int] = {}
    for lag, bit in sorted(places):
        masks[int(lag)] = masks.get(lag, 0) ^ 1 << int(bit)
    return {lag: mask for lag, mask in masks.items() if mask}


def parities(values: Array, masks: dict[int, int], times: Array) -> Array:
    terms = values[times[:, None] - np.array(list(masks), np.int64)]
    total = np.bitwise_xor.reduce(terms & np.array(list(masks.values()), values.dtype), axis=1)
    return np.asarray(np.bitwise_count(total) & 1)


class ParityCheck(Rule):
    """The bits at `places` xor to `parity` at the stream's word `time`, and every `period` on."""

    patience = 16384  # a faint check takes this long to show

    def __init__(
        self,
        kind: WordKind,
        places: Iterable[tuple[int, int]],
        parity: int,
        period: int = 1,
        time: int = 0,
    ) -> None:
        masks = masks_by_lag(places)
        newest = min(masks)
        self._masks = {lag - newest: mask for lag, mask in masks.items()}
        self._kind = kind
        self._parity = parity
        self._period, self._phase = period, (time - newest) % period
        self.chance = kind.slack / 2

    def test(self, chunk: Chunk) -> tuple[int, int]:
        words = chunk.words(self._kind)
        times = trial_times(words, list(self._masks), self._period, self._phase)
        hits = parities(words.values, self._masks, times) == self._parity
        return int(np.count_nonzero(hits)), times.size

    def finding(self, hits: int, trials: int) -> Finding:
        places = [
            (lag, bit) for lag, mask in self._masks.items() for bit in range(64) if mask >> bit & 1
        ]
        name, count = self._kind.name, len(places)
        if count == 1:
            claim = f"Bit {places[0][1]} of each {name} stays {self._parity}"
        elif count <= MOST_BITS_SHOWN:
            listed = " xor ".join(f"bit {bit} of {term(lag)}" for lag, bit in places)
            claim = f"In the {name}s x, {listed} is {self._parity}"
        else:
            span = max(self._masks) + 1
            where = f"{span} successive {name}s" if span > 1 else f"each {name}"
            claim = f"The xor of {count} bits in {where} is {self._parity}"
        return relation_finding(
            self._kind,
            claim + whenever(self._period, self._phase),
            hits,
            trials,
            relation="parity",
            lags=list(self._masks),
            masks=list(self._masks.values()),
            parity=self._parity,
            period=self._period,
            phase=self._phase,
        )
