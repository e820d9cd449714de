"""Operations that numba lacks. Only kernels can call them.

A mask is of 64 bytes, which must lie in a contiguous array. Its bit i is for array[index + i].
"""

from randtest.core.jit.parts import intrinsic
from randtest.core.jit.values import Value

LANES = 64


@intrinsic("int64", "unsigned")
def popcount(word: Value) -> Value:
    """The number of one bits. A narrow word keeps its width, so that many fit one vector."""
    return word.ones().to(64)


@intrinsic("int64", "uint64")
def trailing_zeros(word: Value) -> Value:
    return word.trailing_zeros()


@intrinsic("void", "array", "int64")
def prefetch(data: Value, index: Value) -> None:
    """Starts to load array.flat[index] into the cache, so that misses overlap. It never faults."""
    data.prefetch(index)


@intrinsic("uint64", "array", "int64", "uint8", "uint8")
def within(data: Value, index: Value, low: Value, high: Value) -> Value:
    """The mask of the bytes from `low` to `high`, both included."""
    return (data.load(index, LANES) - low <= high - low).joined()


@intrinsic("uint64", "array", "int64", "uint8")
def equal_to(data: Value, index: Value, byte: Value) -> Value:
    return data.load(index, LANES).equals(byte).joined()


@intrinsic("uint64", "array", "int64")
def word_at(data: Value, index: Value) -> Value:
    """The 8 bytes from array[index] on."""
    return data.load(index, 8).joined()
