"""Large tables, which cost nothing until they are touched."""

import math
import mmap
from contextlib import suppress

import numpy as np
from numpy.typing import DTypeLike

from randtest.core.samples import Array


def large_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """np.zeros clears all of a table if it reuses memory, which a short test would notice."""
    memory = mmap.mmap(-1, math.prod(shape) * np.dtype(dtype).itemsize, access=mmap.ACCESS_COPY)
    with suppress(AttributeError, OSError):  # only Linux has them
        memory.madvise(mmap.MADV_HUGEPAGE)
    return np.ndarray(shape, dtype, memory)
