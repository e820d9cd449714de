"""Parity checks that are exact whenever an earlier word picks the same entry of a table.

Predicts: the xor of the lowest bits of some words and of up to two other bits, of words or of their
sums. It bets at one place in each block, and only if the low bits of a certain word are all 0.
Fair because: the check is learnt from the past, and flipping a bit of the newest word flips it.
Catches: generators that put out their table, and index it by the low bits of its own entries.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from randtest.codes.learner import Learner, Rule, Search
from randtest.codes.protocol import Bettor
from randtest.codes.uniform.parity.syndromes import exact_checks
from randtest.core.result import Finding
from randtest.core.samples import Array
from randtest.stream.chunks import Chunk, Setup
from randtest.stream.words import HISTORY_BYTES, WordKind, Words


class Bit(NamedTuple):
    """A bit of x[t - lag] + sign * x[t - other]. With the sign 0 it is a bit of the one word."""

    lag: int
    bit: int
    sign: int = 0
    other: int = 0

    def read(self, values: Array, times: Array) -> Array:
        word = values[times - self.lag]
        if self.sign:
            word = (np.add if self.sign > 0 else np.subtract)(word, values[times - self.other])
        return np.asarray(word >> self.bit & 1, np.uint8)

    @property
    def lags(self) -> tuple[int, ...]:
        return (self.lag, self.other) if self.sign else (self.lag,)

    def __str__(self) -> str:
        words = (f"x[t-{lag}]" if lag else "x[t]" for lag in self.lags)
        return f"bit {self.bit} of {(' + ' if self.sign > 0 else ' - ').join(words)}"


class Gate(NamedTuple):
    """Only times at `phase` of `period` count, and only if the low `bits` of x[t - lag] are 0."""

    period: int
    phase: int
    lag: int
    bits: int

    def times(self, words: Words, start: int) -> Array:
        """As indices of the values, from `start` on."""
        start += (self.phase - words.first - start) % self.period
        times = np.arange(start, words.values.size, self.period)
        return np.asarray(times[words.values[times - self.lag] & (1 << self.bits) - 1 == 0])


class PickCheck(Rule):
    chance = 0.5

    def __init__(self, kind: WordKind, bits: Sequence[Bit], parity: int, gate: Gate) -> None:
        newest = min(lag for bit in bits for lag in bit.lags)
        self._bits = [b._replace(lag=b.lag - newest, other=b.other - newest) for b in bits]
        self._gate = gate._replace(phase=(gate.phase - newest) % gate.period, lag=gate.lag - newest)
        self._kind = kind
        self._parity = parity

    @property
    def is_fair(self) -> bool:
        """Whether a bit of the newest word enters an odd number of times, and feeds no carry."""
        linear = carried = 0
        for bit in self._bits:
            if 0 in bit.lags:
                linear ^= 1 << bit.bit
                carried |= (1 << bit.bit) - 1 if bit.sign else 0
        return self._gate.lag > 0 and bool(linear & ~carried)

    def test(self, chunk: Chunk) -> tuple[int, int]:
        words = chunk.words(self._kind)
        reach = max(self._gate.lag, *(lag for bit in self._bits for lag in bit.lags))
        times = self._gate.times(words, max(words.fresh, reach))
        total = np.bitwise_xor.reduce([bit.read(words.values, times) for bit in self._bits])
        return int(np.count_nonzero(total == self._parity)), times.size

    def finding(self, hits: int, trials: int) -> Finding:
        gate = self._gate
        return Finding(
            f"In the {self._kind.name}s x, where t is {gate.phase} modulo {gate.period} and the "
            f"low {gate.bits} bits of x[t-{gate.lag}] are 0, the xor of "
            f"{', '.join(map(str, self._bits))} is {self._parity}: it was in {hits:,} of "
            f"{trials:,} later trials.",
            {
                "word_bits": self._kind.bits,
                "bits": [{"lags": list(b.lags), "sign": b.sign, "bit": b.bit} for b in self._bits],
                "parity": self._parity,
                "gate": gate._asdict(),
                "hits": hits,
                "trials": trials,
            },
        )


class Shape(NamedTuple):
    span: int  # words in a check
    period: int  # words in a block
    index_bits: int

    @property
    def equations(self) -> int:
        return (self.span // 64 + 2) * 64

    @property
    def words_needed(self) -> int:
        return (self.period << self.index_bits) * (self.equations + 64)


SHAPES = (Shape(48, 32, 4), Shape(120, 64, 5))


def _search(kind: WordKind, shape: Shape, chunk: Chunk) -> Iterator[Rule]:
    words = chunk.words(kind)
    # The word that picks is older than most of what it is combined with. Each search has its phase.
    gate = Gate(shape.period, words.stop % 67 % shape.period, shape.span * 7 // 8, shape.index_bits)
    start = max(shape.span, words.values.size - shape.words_needed)
    times = gate.times(words, start)[-shape.equations :]
    if times.size == shape.equations:
        window = words.values[times - np.arange(shape.span)[:, None]]
        for bits, parity in exact_checks(window, kind.bits, gate.lag, gate.bits):
            if (check := PickCheck(kind, [Bit(*bit) for bit in bits], parity, gate)).is_fair:
                yield check
                return


class Picks(Learner):
    def __init__(self, kind: WordKind) -> None:
        super().__init__()
        self.searches = [
            Search(partial(_search, kind, shape), needs, work=shape.span**2 * kind.bits)
            for shape in SHAPES
            if (needs := shape.words_needed * kind.bits / 8) <= HISTORY_BYTES
        ]


def build(setup: Setup) -> list[Bettor]:
    return [Picks(kind) for kind in setup.word_kinds if kind.is_binary and kind.bits >= 8]
