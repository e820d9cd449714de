"""Counts the ones at each bit of each position modulo a period."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from randtest.codes.shared.walsh import peak
from randtest.core.jit import kernel
from randtest.core.samples import Array

ROW_BYTES = 256  # short periods are folded at a multiple about this long
VECTOR_BYTES = 32
NIBBLE_ROWS, BYTE_ROWS = 15, 120  # that are added up in counters of each size


@intrinsic  # type: ignore[untyped-decorator]
def _add_columns(_typing: Any, data: Any, rows: Any, sums: Any, column: Any, kept: Any) -> Any:
    """Adds bit b of data[row + i] to sums[b, column + i], for a range of rows and a vector of i.

    Unless they are `kept`, the sums start at 0. The compiler alone would not count in registers.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        octets, wide = (ir.VectorType(ir.IntType(bits), VECTOR_BYTES) for bits in (8, 32))
        source, target = (
            context.make_array(signature.args[at])(context, builder, arguments[at]) for at in (0, 2)
        )
        start, stop, step = cgutils.unpack_tuple(builder, arguments[1])

        def vector_at(array: Any, index: Any, kind: Any) -> Any:
            return builder.bitcast(builder.gep(array.data, [index]), kind.as_pointer())

        def add(total: Any, value: Any) -> None:
            builder.store(builder.add(builder.load(total), value), total)

        def bits_of(vector: Any, shift: int, mask: int) -> Any:
            return builder.and_(builder.lshr(vector, octets(shift)), octets(mask))

        counts = [cgutils.alloca_once_value(builder, octets(0)) for _ in range(8)]
        leap = builder.mul(step, step.type(NIBBLE_ROWS))
        with cgutils.for_range_slice(builder, start, stop, leap) as (first, _):
            nibbles = [cgutils.alloca_once_value(builder, octets(0)) for _ in range(4)]
            end = builder.add(first, leap)
            end = builder.select(builder.icmp_signed("<", end, stop), end, stop)
            with cgutils.for_range_slice(builder, first, end, step) as (row, _):
                vector = builder.load(vector_at(source, row, octets), align=1)
                for bit in range(4):
                    add(nibbles[bit], bits_of(vector, bit, 0x11))
            for bit in range(8):
                add(counts[bit], bits_of(builder.load(nibbles[bit % 4]), bit & 4, 15))
        width = builder.extract_value(target.shape, 1)
        for bit in range(8):
            index = builder.add(builder.mul(width, width.type(bit)), arguments[3])
            total = vector_at(target, index, wide)
            old = builder.select(arguments[4], builder.load(total, align=1), wide(0))
            builder.store(builder.add(old, builder.zext(builder.load(counts[bit]), wide)), total, 1)

    return numba.void(data, rows, sums, column, kept), generate


@kernel
def _fold(padded: Array, size: int, periods: Array, ones: Array, extremes: Array) -> None:
    """Each period's largest excess of ones or zeros in a cell. The last one's counts are kept."""
    for index in range(periods.size):
        period = periods[index]
        width = max(1, ROW_BYTES // period) * period
        for first in range(0, size, BYTE_ROWS * width):
            stop = min(size, first + BYTE_ROWS * width)
            for column in range(0, width, VECTOR_BYTES):
                _add_columns(padded, (first + column, stop, width), ones, column, first > 0)
        rows, rest, extreme = size // period, size % period, np.int32(0)
        for bit in range(len(ones)):
            column = width
            while column > period:
                column -= 1
                ones[bit, np.uint64(column - period)] += ones[bit, np.uint64(column)]
            for cell in range(period):
                excess = np.int32(2 * ones[bit, cell] - rows - (np.int32(cell) < np.int32(rest)))
                extreme = max(extreme, excess, np.int32(-excess))
        extremes[index] = extreme


def _folds(data: Array, periods: Array) -> tuple[Array, Array]:
    padded = np.concatenate([data, np.zeros(VECTOR_BYTES, np.uint8)])  # for the last vector
    ones = np.zeros((8, max(ROW_BYTES, periods[-1]) + VECTOR_BYTES), np.int32)
    extremes = np.empty(periods.size, np.int64)
    _fold(padded, data.size, periods, ones, extremes)
    return ones[:, : periods[-1]], extremes


def fold(data: Array, period: int) -> Array:
    """[bit, position modulo `period`] -> ones."""
    return _folds(data, np.array([period]))[0]


def most_lopsided(data: Array, periods: range) -> tuple[float, int, int, int]:
    """Standard deviations, period, position and bit of the cell furthest from half ones."""
    tried = np.array(periods)
    deviations = _folds(data, tried)[1] / np.sqrt(data.size / tried)
    period = periods[deviations.argmax()]
    rows = (data.size - 1 - np.arange(period)) // period + 1
    bit, position = divmod(peak(2 * fold(data, period) - rows), period)
    return float(deviations.max()), period, position, bit
