"""Operations that numba lacks, for kernels. LLVM lowers them to what the processor has.

Arrays are contiguous, and all that is touched must lie inside them. Those that give a mask take
arrays of bytes, and bit i of the mask stands for array[index + i].
"""

from collections.abc import Iterable
from typing import Any

from randtest.core.jit.parts import intrinsic

LANES, LAGS = 64, 16
BLOCK = 256  # bytes


def address(ir: Any, builder: Any, data: Any, index: Any, lanes: int, bits: int = 8) -> Any:
    kind = ir.VectorType(ir.IntType(bits), lanes)
    return builder.bitcast(builder.gep(data, [index]), kind.as_pointer())


def load(ir: Any, builder: Any, data: Any, index: Any, lanes: int = LANES, bits: int = 8) -> Any:
    return builder.load(address(ir, builder, data, index, lanes, bits), align=1)


def pick(ir: Any, builder: Any, first: Any, second: Any, lanes: Iterable[int]) -> Any:
    order = list(lanes)
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(order))(order))


def spread(ir: Any, builder: Any, value: Any, lanes: int = LANES) -> Any:
    one = builder.bitcast(value, ir.VectorType(value.type, 1))
    return pick(ir, builder, one, one, [0] * lanes)


def call(ir: Any, builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(returns, [value.type for value in arguments])
    function = builder.module.globals.get(name) or ir.Function(builder.module, kind, name)
    return builder.call(function, arguments)


@intrinsic("int64", "unsigned")
def popcount(ir: Any, builder: Any, word: Any) -> Any:
    """The number of one bits. A narrow word keeps its width, so that many fit one vector."""
    return builder.zext(builder.ctpop(word), ir.IntType(64))


@intrinsic("void", "array", "int64")
def prefetch(ir: Any, builder: Any, data: Any, index: Any) -> Any:
    """Starts to load array.flat[index] into the cache, so that misses overlap. It never faults."""
    place = builder.bitcast(builder.gep(data, [index]), ir.IntType(8).as_pointer())
    flags = map(ir.IntType(32), (1, 3, 1))  # to write, to keep, as data
    call(ir, builder, "llvm.prefetch.p0", ir.VoidType(), place, *flags)


@intrinsic("uint64", "array", "int64", "uint8", "uint8")
def within(ir: Any, builder: Any, data: Any, index: Any, low: Any, high: Any) -> Any:
    """The mask of the bytes from `low` to `high`, both included."""
    values = load(ir, builder, data, index)
    least, most = spread(ir, builder, low), spread(ir, builder, high)
    inside = builder.icmp_unsigned("<=", builder.sub(values, least), builder.sub(most, least))
    return builder.bitcast(inside, ir.IntType(LANES))


@intrinsic("uint64", "array", "int64", "int64")
def equal(ir: Any, builder: Any, data: Any, index: Any, other: Any) -> Any:
    """The mask of the bytes that equal their counterparts from array[other] on."""
    pair = [load(ir, builder, data, at) for at in (index, other)]
    return builder.bitcast(builder.icmp_unsigned("==", *pair), ir.IntType(LANES))


@intrinsic("uint64", "array", "int64")
def echoing(ir: Any, builder: Any, data: Any, index: Any) -> Any:
    """The mask of the bytes that equal any of the LAGS before them."""
    values = load(ir, builder, data, index)
    before = load(ir, builder, data, builder.sub(index, index.type(LAGS)))
    least = None  # of the xors: shifts and minima are quicker than unaligned loads and masks
    for lag in range(1, LAGS + 1):
        lanes = [at - lag + LAGS if at % LAGS < lag else LANES + at - lag for at in range(LANES)]
        differs = builder.xor(values, pick(ir, builder, before, values, lanes))
        if least is not None:
            differs = builder.select(builder.icmp_unsigned("<", differs, least), differs, least)
        least = differs
    return builder.bitcast(builder.icmp_unsigned("==", least, values.type(None)), ir.IntType(LANES))


@intrinsic("uint64", "array", "int64")
def word_at(ir: Any, builder: Any, data: Any, index: Any) -> Any:
    """The 8 bytes from array[index] on."""
    return builder.bitcast(load(ir, builder, data, index, 8), ir.IntType(64))


@intrinsic("int64", "array", "int64")
def least_place(ir: Any, builder: Any, data: Any, index: Any) -> Any:
    """Where in a block its least byte first stands."""
    values = load(ir, builder, data, index, BLOCK)
    least = call(ir, builder, f"llvm.vector.reduce.umin.v{BLOCK}i8", ir.IntType(8), values)
    found = builder.icmp_unsigned("==", values, spread(ir, builder, least, BLOCK))
    first = builder.cttz(builder.bitcast(found, ir.IntType(BLOCK)), ir.IntType(1)(1))
    return builder.trunc(first, ir.IntType(64))


@intrinsic("void", "array", "int64", "array", "int64")
def count_ones(ir: Any, builder: Any, data: Any, index: Any, out: Any, place: Any) -> Any:
    """Sets out.flat[place + i] to the ones at bit i of a block's little-endian 64-bit words."""
    starts = [builder.add(index, index.type(at)) for at in range(0, BLOCK, LANES)]
    vectors = [load(ir, builder, data, start) for start in starts]
    kind = vectors[0].type
    planes = []
    for bit in range(8):
        total = kind(None)
        for vector in vectors:
            shifted = builder.lshr(vector, kind([bit] * LANES))
            total = builder.add(total, builder.and_(shifted, kind([1] * LANES)))
        planes.append(total)
    # Each round halves the words of a plane, and packs two planes into one vector.
    for run in (32, 16, 8):
        low = [lane for lane in range(2 * LANES) if not lane & run]
        high = [lane + run for lane in low]
        planes = [
            builder.add(pick(ir, builder, *pair, low), pick(ir, builder, *pair, high))
            for pair in zip(planes[::2], planes[1::2], strict=True)
        ]
    order = (at % 8 * 8 + at // 8 for at in range(LANES))
    ones = pick(ir, builder, planes[0], planes[0], order)
    builder.store(ones, address(ir, builder, out, place, LANES), align=1)
