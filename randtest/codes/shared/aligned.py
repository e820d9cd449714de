"""Arrays that start on a cache line. A vector that straddles two takes twice as long to load."""

import math

import numpy as np

from randtest.core.samples import Array

LINE_BYTES = 64


def aligned_zeros(shape: tuple[int, ...], dtype: type[np.generic]) -> Array:
    space = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + LINE_BYTES, np.uint8)
    return np.ndarray(shape, dtype, space, -space.ctypes.data % LINE_BYTES)
