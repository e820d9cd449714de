"""Bets that the xor of some bits of earlier words and the next one leans one way.

At least one bit is in the newest word, so half of that word's values satisfy the check.
"""

from collections.abc import Mapping

import numpy as np

from randtest.codes.learner import Rule
from randtest.core.jit import kernel, popcount
from randtest.core.result import Finding
from randtest.core.samples import Array
from randtest.stream.chunks import Chunk
from randtest.stream.words import WordKind


@kernel
def _count_odd(
    values: Array, start: int, period: int, count: int, lags: Array, masks: Array
) -> int:
    odd = 0
    for time in range(start, start + count * period, period):
        total = np.uint64(0)
        for i in range(lags.size):
            total ^= np.uint64(values[np.uint64(time - lags[i])]) & masks[i]
        odd += popcount(total) & 1
    return odd


class MaskCheck(Rule):
    """`masks` are by lag behind the times at `phase` of `period`, and are not all 0."""

    chance = 0.5

    def __init__(
        self,
        kind: WordKind,
        masks: Mapping[int, int],
        parity: int,
        patience: int,
        period: int = 1,
        phase: int = 0,
    ) -> None:
        lags = sorted(lag for lag, mask in masks.items() if mask)
        self._lags = np.array(lags) - lags[0]
        self._masks = np.array([masks[lag] for lag in lags], np.uint64)
        self._kind = kind
        self._parity = parity
        self._period, self._phase = period, (phase - lags[0]) % period
        self.patience = patience

    def test(self, chunk: Chunk) -> tuple[int, int]:
        words = chunk.words(self._kind)
        start = max(words.fresh, int(self._lags[-1]))
        start += (self._phase - words.first - start) % self._period
        count = min(len(range(start, words.values.size, self._period)), self.patience)
        odd = _count_odd(words.values, start, self._period, count, self._lags, self._masks)
        return odd if self._parity else count - odd, count

    def finding(self, hits: int, trials: int) -> Finding:
        lags, masks = self._lags.tolist(), self._masks.tolist()
        listed = " xor ".join(
            f"bit {bit} of x[t{f'-{lag}' if lag else ''}]"
            for lag, mask in zip(lags, masks, strict=True)
            for bit in range(self._kind.bits)
            if mask >> bit & 1
        )
        when = f", where t is {self._phase} modulo {self._period}" if self._period > 1 else ""
        return Finding(
            f"In the {self._kind.name}s x, {listed} tends to be {self._parity}{when}: it was in "
            f"{hits / trials:.2%} of {trials:,} later trials.",
            {
                "word_bits": self._kind.bits,
                "lags": lags,
                "masks": masks,
                "parity": self._parity,
                "period": self._period,
                "phase": self._phase,
                "hits": hits,
                "trials": trials,
            },
        )
