"""Operations on a block's bytes, for kernels. Masks are as in core/jit/vectors.py."""

from functools import reduce
from operator import add

from randtest.core.jit.parts import intrinsic
from randtest.core.jit.values import Value
from randtest.core.jit.vectors import LANES
from randtest.scan.kinds import BLOCK

LAGS = 16


@intrinsic("uint64", "array", "int64", "int64")
def equal(data: Value, index: Value, other: Value) -> Value:
    """The mask of the bytes that equal their counterparts from array[other] on."""
    return data.load(index, LANES).equals(data.load(other, LANES)).joined()


@intrinsic("uint64", "array", "int64")
def echoing(data: Value, index: Value) -> Value:
    """The mask of the bytes that equal any of the LAGS before them."""
    values, before = data.load(index, LANES), data.load(index - LAGS, LANES)
    xors = []  # shifts and minima are quicker than unaligned loads and masks
    for lag in range(1, LAGS + 1):
        lanes = (at - lag + LAGS if at % LAGS < lag else LANES + at - lag for at in range(LANES))
        xors.append(values ^ before.pick(lanes, values))
    return reduce(Value.minimum, xors).equals(0).joined()


@intrinsic("int64", "array", "int64")
def least_place(data: Value, index: Value) -> Value:
    """Where in a block its least byte first stands."""
    values = data.load(index, BLOCK)
    return values.equals(values.reduce("umin")).joined().trailing_zeros().to(64)


@intrinsic("void", "array", "int64", "array", "int64")
def count_ones(data: Value, index: Value, out: Value, place: Value) -> None:
    """Sets out.flat[place + i] to the ones at bit i of a block's little-endian 64-bit words."""
    vectors = [data.load(index + start, LANES) for start in range(0, BLOCK, LANES)]
    planes = [reduce(add, [vector >> bit & 1 for vector in vectors]) for bit in range(8)]
    # Each round halves the words of a plane, and packs two planes into one vector.
    for run in (32, 16, 8):
        low = [lane for lane in range(2 * LANES) if not lane & run]
        high = [lane + run for lane in low]
        pairs = zip(planes[::2], planes[1::2], strict=True)
        planes = [first.pick(low, second) + first.pick(high, second) for first, second in pairs]
    out.store(place, planes[0].pick(at % 8 * 8 + at // 8 for at in range(LANES)))
