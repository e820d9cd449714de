"""Hamming weights: how many bits of a byte, word or block are ones.

Predicts: whether a block is light, middling or heavy, from up to 8 blocks before it, for blocks of
1, 2, 4 and so on to 4,096 bytes. One pass over the data serves all sizes.
Fair because: under the null a block's weight is binomial, whatever came before.
Catches: state that mixes slowly, as in sparse shift registers and lagged generators.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from randtest.codes.protocol import Bettor
from randtest.codes.shared.chains import Orders
from randtest.codes.shared.windows import Counts, cache_sized
from randtest.codes.uniform.counts.markov import ChainCounter
from randtest.core.jit import kernel, popcount
from randtest.core.samples import Array
from randtest.stream.chunks import Chunk, Setup
from randtest.stream.words import BYTES, WordKind

ORDERS = (0, 1, 2, 3, 5, 8)
CLASSES = ("light", "middling", "heavy")
# Blocks are counted in pairs, each with the 4 pairs before it: half as many steps as one by one.
PAST_PAIRS = 4
WINDOWS = 9 ** (PAST_PAIRS + 1)
BATCH = 16384
WIDEST_WORD = 16  # bytes; no block begins within one


@cache
def central_binomial(bits: int, lightest: int, heaviest: int) -> tuple[float, ...]:
    """The chance of each weight from `lightest` to `heaviest`, the tails going to the two ends."""
    ways = [math.comb(bits, lightest + 1)]
    for weight in range(lightest + 2, heaviest):
        ways.append(ways[-1] * (bits - weight + 1) // weight)
    tail = ((1 << bits) - sum(ways)) // 2
    return tuple(count / (1 << bits) for count in (tail, *ways, tail))


def centre(bits: int, deviations: float) -> tuple[int, int]:
    """Two weights, symmetric about the mean, with at least one between them."""
    lightest = max(0, math.ceil(bits / 2 - max(1, deviations * math.sqrt(bits) / 2 + 0.5) - 0.5))
    return lightest, bits - lightest


@kernel
def _weigh_pairs(
    weights: Array, light: np.uint16, heavy: np.uint16, pairs: Array, sums: Array
) -> None:
    for index in range(sums.size):
        first, second = weights[2 * index], weights[2 * index + 1]
        older = np.uint16(first > light) + np.uint16(first >= heavy)
        pairs[index] = 3 * older + np.uint16(second > light) + np.uint16(second >= heavy)
        sums[index] = first + second


@kernel
def _read_windows(pairs: Array, first: int, windows: Array) -> None:
    for index in range(windows.size):
        window = pairs[index]
        for later in range(1, PAST_PAIRS + 1):
            window = np.uint16(9 * window + pairs[index + later])
        windows[index] = first + window


@kernel
def _add_pairs(weights: Array, sums: Array) -> None:
    for index in range(sums.size):
        sums[index] = weights[2 * index] + weights[2 * index + 1]


@kernel
def _find_cells(data: Array, sizes: Array, bounds: Array, past: Array, cells: Array) -> int:
    """The windows of blocks of 2^size words, as cells of each size's row. Returns how many."""
    ends = np.zeros(sizes.size + 1, np.int64)
    for row in range(sizes.size):
        ends[row + 1] = ends[row] + (data.size >> sizes[row] + 1)
    weights, sums = np.empty(BATCH, np.uint16), np.empty(BATCH, np.uint16)
    pairs = np.empty(PAST_PAIRS + BATCH // 2, np.uint16)
    for start in range(0, data.size, BATCH):
        batch, row = data[start : start + BATCH], 0
        for index in range(batch.size):
            weights[index] = popcount(batch[index])
        for size in range(sizes[-1] + 1):
            count, first = batch.size >> size + 1, ends[row] + (start >> size + 1)
            if size == sizes[row]:
                light, heavy = bounds[row, 0], bounds[row, 1]
                _weigh_pairs(weights, light, heavy, pairs[PAST_PAIRS:], sums[:count])
                for index in range(PAST_PAIRS):
                    pairs[index] = past[row, index]
                for index in range(PAST_PAIRS):
                    past[row, index] = pairs[count + index]
                _read_windows(pairs, row * WINDOWS, cells[first : first + count])
                row += 1
            else:
                _add_pairs(weights, sums[:count])
            weights, sums = sums, weights
    return int(ends[-1])


@kernel
def _single_steps(low_bytes: Array, carried: Array, tally: Array) -> None:
    """The windows that end at each pair's first block, plus those that end at its second."""
    for size in range(len(tally)):
        steps, first = tally[size], size * WINDOWS
        counts = carried[first : first + WINDOWS] + low_bytes[first : first + WINDOWS]
        for window in range(steps.size):
            steps[window] = counts[3 * window] + counts[3 * window + 1] + counts[3 * window + 2]
        for oldest in range(3):
            steps += counts[oldest * steps.size : (oldest + 1) * steps.size]


class Weights(ChainCounter):
    def __init__(
        self, sizes: Sequence[int], kind: WordKind = BYTES, alignment: int = WIDEST_WORD
    ) -> None:
        """A block has 2^size words of this kind, which fit a byte. The sizes rise."""
        self._kind, self._alignment, self._sizes = kind, alignment, np.array(sizes)
        self._block_bits = [kind.bits << size for size in sizes]
        self.label = f"Hamming weights of {', '.join(map(str, self._block_bits))} bits"
        self._bounds = np.array([centre(bits, 0.6) for bits in self._block_bits], np.uint16)
        self._past = np.zeros((len(sizes), PAST_PAIRS), np.uint16)
        self._counts = Counts(len(sizes) * WINDOWS)

    def update(self, chunk: Chunk) -> None:
        words = chunk.words(self._kind)
        data = words.new[-words.start % min(self._alignment, max(1, words.new.size)) :]
        for stretch in cache_sized(data):
            cells = np.empty(stretch.size, np.uint32)
            count = _find_cells(stretch, self._sizes, self._bounds, self._past, cells)
            self._counts.add(cells[:count])

    def tally(self) -> Array:
        tally = np.empty((self._sizes.size, WINDOWS // 3), np.int64)
        _single_steps(self._counts.low_bytes, self._counts.carried, tally)
        return tally

    def tables(self, tally: Array) -> Iterator[Orders]:
        for bits, windows in zip(self._block_bits, tally, strict=True):
            block = "byte" if bits == 8 else f"{bits}-bit {'word' if bits <= 64 else 'block'}"
            name = f"Hamming weight of each {block}"
            yield Orders(name, windows, 3, ORDERS, CLASSES.__getitem__, _class_law(bits))


@cache
def _class_law(bits: int) -> Array:
    tail = central_binomial(bits, *centre(bits, 0.6))[0]
    return np.array([tail, 1 - 2 * tail, tail])


def build(sizes: Sequence[int], setup: Setup) -> list[Bettor]:
    return [Weights(sizes)]
