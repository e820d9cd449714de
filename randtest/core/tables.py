"""Large tables, which cost nothing until they are touched."""

import math
import mmap
from contextlib import suppress

import numpy as np
from numpy.typing import DTypeLike

from randtest.core.samples import Array
from randtest.core.units import MIB

LARGE_BYTES = 2 * MIB


def large_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """np.zeros clears all of a table if it reuses memory, which a short test would notice."""
    if (size := math.prod(shape) * np.dtype(dtype).itemsize) < LARGE_BYTES:
        return np.zeros(shape, dtype)
    memory = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    with suppress(AttributeError, OSError):  # only Linux has them
        memory.madvise(mmap.MADV_HUGEPAGE)
    return np.ndarray(shape, dtype, memory)
