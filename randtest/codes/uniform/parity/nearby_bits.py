"""Biased xors of nearby bits.

Predicts: the xor of some bits of a 24-bit window. A Walsh-Hadamard transform of the past windows'
counts tries all 16 million choices of bits at once, and the few most lopsided are bet on.
Fair because: each window's xor includes a bit that no earlier one of the same rule has used.
Catches: small chaotic generators and weak mixers, whose carries leave linear approximations.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from randtest.codes.learner import Learner, Rule
from randtest.codes.protocol import Bettor
from randtest.codes.shared.symbols import Field
from randtest.codes.shared.windows import Windows, tally_into
from randtest.core.jit import kernel
from randtest.core.result import Finding, Offset
from randtest.core.samples import Array
from randtest.stream.chunks import Chunk, Setup

CANDIDATES = 3
# The transform wraps at 16 bits: exact up to 11 standard deviations with this many windows.
MOST_WINDOWS = 1 << 23


@kernel
def _transform_columns(cells: Array, row_length: int) -> None:
    """The Walsh-Hadamard transform down each column, along whole rows so that it vectorises."""
    half = row_length
    while half < cells.size:
        for start in range(0, cells.size, 2 * half):
            upper, lower = cells[start : start + half], cells[start + half :]
            for index in range(upper.size):
                above, below = upper[index], lower[index]
                upper[index], lower[index] = above + below, above - below
        half *= 2


@kernel
def _plane_peaks(counts: Array, side: int, spectrum: Array, masks: Array, leans: Array) -> None:
    """Transforms a cube, one slice in the cache at a time, and finds each plane's largest entry."""
    area = side * side
    tile = np.empty(area, np.int16)
    for middle in range(0, area, side):
        for top in range(side):
            counted, target = counts[top * area + middle :], tile[top * side :]
            for low in range(side):
                target[low] = counted[low]
        _transform_columns(tile, side)
        for top in range(side):
            source, target = tile[top * side :], spectrum[top * area + middle :]
            for low in range(side):
                target[low] = source[low]
    for top in range(side):
        plane = spectrum[top * area : (top + 1) * area]
        _transform_columns(plane, side)
        for first in range(0, side, 16):
            for low in range(side):
                for middle in range(first, min(side, first + 16)):
                    tile[np.uint64(low * side + middle)] = plane[np.uint64(middle * side + low)]
        _transform_columns(tile, side)
        if top == 0:
            tile[0] = 0
        highest = lowest = np.int16(0)
        for cell in range(tile.size):
            highest, lowest = max(highest, tile[cell]), min(lowest, tile[cell])
        leans[top] = highest if highest >= -lowest else lowest
        # Finding its place is slow, and only a plane that is among the best so far needs it.
        if (np.abs(leans[:top]) >= abs(leans[top])).sum() < CANDIDATES:
            cell = 0
            while tile[cell] != leans[top]:
                cell += 1
            masks[top] = (top * side + cell % side) * side + cell // side


def lopsided_masks(counts: Array) -> list[tuple[int, int]]:
    """Masks with their even windows less their odd ones: the best of each of the best planes."""
    side = 1 << (counts.size.bit_length() - 1) // 3
    masks, leans = np.zeros((2, side), np.int64)
    _plane_peaks(counts, side, np.empty(counts.size, np.int16), masks, leans)
    best = np.argsort(-np.abs(leans), kind="stable")[:CANDIDATES]
    return list(zip(masks[best].tolist(), leans[best].tolist(), strict=True))


@dataclass
class ParityRule(Rule):
    windows: Windows
    mask: int
    value: int
    patience: int
    chance = 0.5

    def test(self, chunk: Chunk) -> tuple[int, int]:
        windows = self.windows.of(chunk)
        odd = int(np.count_nonzero(np.bitwise_count(windows & self.mask) & 1))
        return odd if self.value else windows.size - odd, windows.size

    def finding(self, hits: int, trials: int) -> Finding:
        windows, bits = self.windows, self.windows.symbols.bits
        masks = [self.mask >> bits * age & (1 << bits) - 1 for age in range(windows.length)][::-1]
        phase = Offset(windows.phase, "phase", windows.stride)
        where = (", from offset ", phase, f" modulo {windows.stride}")
        return Finding.at(
            f"The xor of the bits under the masks {' '.join(f'{m:#x}' for m in masks)} in "
            f"successive values of the {windows.symbols.name}",
            *(where if windows.stride > 1 else ()),
            f" is {self.value} in {hits / trials:.3%} of {trials:,} cases, not half.",
            symbol=windows.symbols.name,
            masks=masks,
            stride=windows.stride,
            phase=windows.phase,
            value=self.value,
            share=hits / trials,
        )


class Parity(Learner):
    """Searches whenever its windows have quadrupled. Once the table is full it starts afresh."""

    def __init__(self, windows: Windows, fewest: int, most: int = MOST_WINDOWS) -> None:
        super().__init__()
        self._windows = windows
        self._due, self._most = fewest, most
        self._waiting: list[Array] = []  # small inputs never pay for the table
        self._counts: Array | None = None
        self._counted = 0

    def search(self, chunk: Chunk) -> Iterator[Rule]:
        self._waiting.append(self._windows.of(chunk)[: self._most - self._counted])
        self._counted += self._waiting[-1].size
        due = self._counted >= 0.98 * self._due  # chunk edges lose a few windows
        if self._counts is None:
            if not due and 4 * self._counted < 1 << self._windows.bits:
                return
            self._counts = np.zeros(1 << self._windows.bits, np.uint8)
        while self._waiting:
            tally_into(self._counts, self._waiting.pop())
        if due:
            yield from self._rules(self._counts)
            if self._due == self._most:
                self._counts, self._counted = None, 0
            self._due = min(4 * self._due, self._most)

    def _rules(self, counts: Array) -> Iterator[Rule]:
        luck = math.sqrt(2 * math.log(counts.size) * self._counted)
        for mask, lean in lopsided_masks(counts):
            if mask and abs(lean) > 0.9 * luck:
                yield ParityRule(self._windows, mask, int(lean < 0), patience=self._counted // 2)


def build(setup: Setup) -> list[Bettor]:
    return [Parity(Windows(Field(), 3), MOST_WINDOWS >> 6)]


def build_aligned(phases: Sequence[int], setup: Setup) -> list[Bettor]:
    """Windows at one place in each 32-bit word."""
    return [Parity(Windows(Field(), 3, 4, phase), MOST_WINDOWS >> 4) for phase in phases]
