"""Counts the ones at each bit of each position modulo a period."""

import numpy as np

from randtest.core.jit import kernel
from randtest.core.samples import Array

# Short periods are folded at a multiple about this long, so that the loop vectorises.
ROW_BYTES = 512
MOST_ROWS = 255


@kernel
def _fold(data: Array, scratch: Array, ones: Array) -> None:
    period = ones.shape[1]
    width = max(1, ROW_BYTES // period) * period
    for start in range(0, data.size, MOST_ROWS * width):
        block = data[start : start + MOST_ROWS * width]
        for bit in range(8):
            sums, mask = scratch[:width], np.uint8(1 << bit)
            for column in range(width):
                sums[column] = 0
            for row_start in range(0, block.size, width):
                row = block[row_start : row_start + width]
                for column in range(row.size):
                    sums[column] += np.uint8(row[column] & mask) != 0
            totals = ones[bit]
            for first in range(0, width, period):
                part = sums[first : first + period]
                for column in range(period):
                    totals[column] += part[column]


@kernel
def _scan(data: Array, periods: Array, scratch: Array, space: Array) -> tuple[float, int, int]:
    strongest, best_period, best_cell = 0.0, 0, 0
    for period in periods:
        rows = data.size // period
        ones = space[: 8 * period]
        for cell in range(ones.size):
            ones[cell] = 0
        _fold(data[: rows * period], scratch, ones.reshape(8, period))
        extreme = 0
        for cell in range(ones.size):
            extreme = max(extreme, abs(2 * ones[cell] - rows))
        if extreme / np.sqrt(rows) > strongest:
            strongest, best_period, best_cell = extreme / np.sqrt(rows), period, 0
            while abs(2 * ones[best_cell] - rows) != extreme:
                best_cell += 1
    return strongest, best_period, best_cell


def fold(data: Array, period: int) -> Array:
    """[bit, position modulo `period`] -> ones."""
    ones = np.zeros((8, period), np.int32)
    _fold(data, np.empty(max(ROW_BYTES, period), np.uint8), ones)
    return ones


def most_lopsided(data: Array, periods: range) -> tuple[float, int, int, int]:
    """Standard deviations, period, position and bit of the cell furthest from half ones."""
    scratch = np.empty(max(ROW_BYTES, periods.stop), np.uint8)
    space = np.empty(8 * periods.stop, np.int32)
    deviations, period, cell = _scan(data, np.array(periods), scratch, space)
    bit, position = divmod(cell, max(1, period))
    return deviations, period, position, bit
