"""Runs of consecutive symbols, read as one number with the newest symbol lowest."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from randtest.codes.shared.symbols import Symbols
from randtest.core.jit import kernel, prefetch
from randtest.core.samples import Array
from randtest.stream.chunks import Chunk

BATCH = 1 << 14
AHEAD = 64
CACHED_BYTES = 1 << 19


@kernel
def _slide(symbols: Array, bits: int, length: int, stride: int, windows: Array) -> None:
    """One pass for each symbol of the window, since those vectorise."""
    for start in range(0, windows.size, BATCH):
        batch = windows[start : start + BATCH]
        batch[:] = 0
        for age in range(length):
            source = symbols[start * stride + age :]
            if stride == 1:
                for index in range(batch.size):
                    batch[index] = batch[index] << (bits & 31) | source[index]
            else:
                for index in range(batch.size):
                    batch[index] = batch[index] << (bits & 31) | source[np.uint64(index * stride)]


@kernel
def count_windows(symbols: Array, bits: int, window: int, windows: Array) -> int:
    """Count the window that ends at each symbol. `window` is the last one, before and after."""
    mask = np.uint64(windows.size - 1)
    shift = np.uint64(bits)
    state = np.uint64(window)
    for symbol in symbols:
        state = state << shift | np.uint64(symbol)
        windows[state & mask] += 1
    return int(np.int64(state & mask))


@kernel
def tally_into(table: Array, cells: Array) -> None:
    """For a table too large for the cache."""
    for index in range(cells.size):
        prefetch(table, np.int64(cells[min(index + AHEAD, cells.size - 1)]))
        table[cells[index]] += 1


@kernel
def _count_and_carry(cells: Array, low_bytes: Array, carried: Array) -> None:
    """Carries are made in batches, so that their cache misses overlap."""
    wrapped = np.empty(BATCH, np.uint32)
    for start in range(0, cells.size, BATCH):
        wraps = 0
        for cell in cells[start : start + BATCH]:
            low_bytes[cell] = count = np.uint8(low_bytes[cell] + 1)
            if not count:
                wrapped[wraps] = cell
                wraps += 1
        for cell in wrapped[:wraps]:
            carried[cell] += 256


def cache_sized(values: Array) -> Iterator[Array]:
    """In stretches whose intermediate results stay in the cache."""
    step = CACHED_BYTES // values.itemsize
    return (values[start : start + step] for start in range(0, values.size, step))


class Counts:
    """Only the low byte of each count is touched often, so the table stays in the fastest cache."""

    def __init__(self, size: int) -> None:
        self.low_bytes = np.zeros(size, np.uint8)
        self.carried = np.zeros(size, np.int64)

    def add(self, cells: Array) -> None:
        _count_and_carry(cells, self.low_bytes, self.carried)

    def totals(self) -> Array:
        totals: Array = self.carried + self.low_bytes
        return totals


@dataclass(frozen=True)
class Windows:
    """Windows that lie wholly in one chunk and start at `phase`, modulo `stride`, in the stream."""

    symbols: Symbols
    length: int
    stride: int = 1
    phase: int = 0

    @property
    def bits(self) -> int:
        return self.symbols.bits * self.length

    def of(self, chunk: Chunk) -> Array:
        return chunk.shared(self, lambda: self._read(chunk))

    def _read(self, chunk: Chunk) -> Array:
        skipped = (self.phase - chunk.words(self.symbols.kind).start) % self.stride
        symbols = self.symbols.of(chunk)[skipped:]
        windows = np.empty(max(0, (symbols.size - self.length) // self.stride + 1), np.uint32)
        _slide(symbols, self.symbols.bits, self.length, self.stride, windows)
        return windows
