"""A watch on every 256 bytes.

Predicts: the number of ones in one block, among all its bits or at one of the top 3 bits of its
bytes, as if every number were equally likely. Each block has its own small stake.
Fair because: that is a probability distribution, set against the null's binomial.
Catches: a short stretch of text, padding or other structure, anywhere in any length of stream.
"""

import math
from functools import cache

import numpy as np

from randtest.codes.protocol import Bettor
from randtest.core.jit import kernel, popcount
from randtest.core.result import Finding, Offset
from randtest.core.samples import Array
from randtest.evidence.capital import log2_sum
from randtest.evidence.starts import log2_prior, prior_beyond
from randtest.stream.chunks import Chunk, Setup
from randtest.stream.words import EIGHT_BYTES, WordKind

BLOCK_WORDS = 32
MASKS = (0x80, 0x40, 0x20, 0xFF)
# A block that gains less is left out of the sum, which only lowers it.
TELLING_BITS = 16.0
_EACH_BYTE = 0x0101010101010101


@kernel
def _count_ones(words: Array, length: int, masks: Array, ones: Array) -> None:
    """For each block, four counts of 16 bits in one word."""
    first, second, third, fourth = masks[0], masks[1], masks[2], masks[3]
    for block in range(ones.size):
        packed, start = 0, np.uint64(block * length)
        for index in range(BLOCK_WORDS if length == BLOCK_WORDS else length):
            word = np.uint64(words[start + np.uint64(index)])
            packed += popcount(word & first) + (popcount(word & second) << 16)
            packed += (popcount(word & third) << 32) + (popcount(word & fourth) << 48)
        ones[block] = packed


@kernel
def _best_gains(ones: Array, log2_gains: Array, best: Array) -> float:
    highest = -np.inf
    for block in range(best.size):
        gain = log2_gains[0, ones[block, 0]]
        for mask in range(1, len(MASKS)):
            gain = max(gain, log2_gains[mask, ones[block, mask]])
        best[block] = gain
        highest = max(highest, gain)
    return highest


@cache
def _log2_gains(bits: int, columns: int) -> list[float]:
    """By the number of ones, less the price of choosing the mask."""
    ln_all = math.lgamma(bits + 2) + math.log(len(MASKS))
    gains = [
        bits + (math.lgamma(ones + 1) + math.lgamma(bits - ones + 1) - ln_all) / math.log(2)
        for ones in range(bits + 1)
    ]
    return gains + [0.0] * (columns - len(gains))


class Watch(Bettor):
    def __init__(
        self, kind: WordKind = EIGHT_BYTES, length: int = BLOCK_WORDS, telling: float = TELLING_BITS
    ) -> None:
        self._kind, self._length, self._telling = kind, length, telling
        self._block_bytes = length * kind.bits // 8
        masks = [mask * _EACH_BYTE & kind.size - 1 for mask in MASKS]
        self._masks = np.array(masks, np.uint64)
        columns = length * kind.bits + 1
        self._log2_gains = np.array([_log2_gains(length * m.bit_count(), columns) for m in masks])
        self._stop = 0
        self._log2_won = -math.inf
        self._stretch = (-math.inf, 0, 0, False)  # bits, offset, length, and whether it is ASCII

    def update(self, chunk: Chunk) -> None:
        words = chunk.words(self._kind)
        if not (blocks := words.new.size // self._length):
            return
        ones, gains = np.empty(blocks, np.int64), np.empty(blocks)
        _count_ones(words.new, self._length, self._masks, ones)
        counts = ones.view(np.uint16).reshape(blocks, len(MASKS))
        start = words.start * self._kind.bits // 8
        self._stop = start + blocks * self._block_bytes
        if _best_gains(counts, self._log2_gains, gains) > self._telling:
            telling = gains > self._telling
            stake = log2_prior(start, self._stop) - math.log2(blocks)
            self._log2_won = log2_sum([self._log2_won, stake + log2_sum(gains[telling])])
            best = int(gains.argmax())
            quiet = np.flatnonzero(~np.pad(telling, 1)) - 1
            first, stop = quiet[quiet < best][-1] + 1, quiet[quiet > best][0]
            offset, length = (int(it) * self._block_bytes for it in (first, stop - first))
            found = (float(gains[first:stop].sum()), start + offset, length, not counts[best, 0])
            self._stretch = max(self._stretch, found)

    def log2_capital(self) -> float:
        return log2_sum([self._log2_won, math.log2(prior_beyond(self._stop))])

    def finding(self) -> Finding | None:
        _, offset, length, is_ascii = self._stretch
        if not length:
            return None
        what = "have their top bit clear, as in text" if is_ascii else "have lopsided bits"
        return Finding.at(
            f"About {length:,} bytes from offset ", Offset(offset), f" {what}.", length=length
        )


def build(setup: Setup) -> list[Bettor]:
    return [Watch()]
