"""Markov mixtures over the symbols of a view.

Predicts: each symbol from the few before it, by the counts so far.
Fair because: a view's symbols have a known law whatever came before, and each prediction is a
probability distribution (see evidence/dirichlet.py).
Catches: bias, missing values, short-range dependence, and counts that are too even.
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from randtest.chunks import BYTES, Chunk, Setup
from randtest.codes.protocol import Bettor, Clue, Counter
from randtest.codes.statistical.chains import Chain, best_clue, log2_mixture, of_orders
from randtest.codes.statistical.views import Field, View, wide_kinds
from randtest.codes.thinning import Thinning
from randtest.jit import kernel
from randtest.samples import Array
from randtest.units import MIB

# Orders by the width of a symbol; the highest fills a table of at most 65,536 cells.
ORDERS = {1: (0, 1, 3, 7, 11, 15), 2: (0, 1, 2, 3, 5, 7), 4: (0, 1, 2, 3), 5: (1, 2), 8: (0, 1)}
BIT_ORDERS = (0, 1, 2, 3, 4, 6, 8)
HIGH_FIRST = "bit"
LOW_FIRST = "bit (low bit of each byte first)"
_REVERSED_BITS = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)])


@kernel
def _count_windows(symbols: Array, bits: int, window: int, windows: Array) -> int:
    mask = np.uint64(windows.size - 1)
    shift = np.uint64(bits)
    state = np.uint64(window)
    for symbol in symbols:
        state = state << shift | np.uint64(symbol)
        windows[state & mask] += 1
    return int(np.int64(state & mask))


class ChainCounter(Counter):
    @abstractmethod
    def chains(self, tally: Array) -> Iterator[Chain]: ...

    def score(self, tally: Array) -> float:
        return log2_mixture(list(self.chains(tally)))

    def explain(self, tally: Array) -> Clue:
        return best_clue(list(self.chains(tally)))


class Markov(ChainCounter):
    costly = True

    def __init__(self, view: View, thinning: Thinning, orders: Sequence[int] = ()) -> None:
        self.view = view
        self._thinning = thinning
        self._orders = orders or ORDERS[view.bits]
        self.label = f"{view.name}, order {max(self._orders)}"
        self._windows = np.zeros(1 << view.bits * (max(self._orders) + 1), np.int64)
        self._window = 0

    def update(self, chunk: Chunk) -> None:
        if count := self._thinning.take(self.view.available(chunk)):
            symbols = self.view.symbols(chunk, count)
            self._window = _count_windows(symbols, self.view.bits, self._window, self._windows)

    def tally(self) -> Array:
        return self._windows

    def chains(self, tally: Array) -> Iterator[Chain]:
        view = self.view
        yield from of_orders(
            tally, 1 << view.bits, self._orders, view.name, view.name_of, view.probabilities
        )
        if view == Field(BYTES) and tally.size == 1 << 16:
            mirrored = tally.reshape(256, 256)[_REVERSED_BITS][:, _REVERSED_BITS]
            yield from of_orders(_nine_bit_windows(tally), 2, BIT_ORDERS, HIGH_FIRST)
            yield from of_orders(_nine_bit_windows(mirrored), 2, BIT_ORDERS, LOW_FIRST)


def _nine_bit_windows(byte_pairs: Array) -> Array:
    """Each bit of a pair's second byte, with the 8 bits before it."""
    windows = np.zeros(512, np.int64)
    longer = byte_pairs.ravel()
    for _ in range(8):
        windows += longer.reshape(-1, 512).sum(axis=0)
        longer = longer[0::2] + longer[1::2]
    return windows


def build_bytes(setup: Setup) -> list[Bettor]:
    return [Markov(Field(BYTES), Thinning(setup, 256 * MIB, floor=1 / 16))]


def build_words(setup: Setup) -> list[Bettor]:
    fields = [Field(BYTES, "low", 1), Field(BYTES, "low", 4), Field(BYTES, "top", 5)]
    for kind in wide_kinds(setup):
        fields += [Field(kind, "low", bits) for bits in (1, 4, 8)]
        fields += [Field(kind, "top", bits) for bits in (1, 5)]
    return [Markov(field, Thinning(setup, 4 * MIB, floor=1 / 256)) for field in fields]
