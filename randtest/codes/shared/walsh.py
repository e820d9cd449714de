"""The Walsh-Hadamard transform, two bits of the index at a time."""

from typing import Any

import numpy as np

from randtest.core.jit import kernel
from randtest.core.samples import Array


@kernel
def _step(cells: Array, run: int, twist: Any) -> None:
    narrow = cells.dtype.type  # numba would widen the sums, and fewer would fit a vector
    step = np.uint64(run)
    for start in range(0, cells.size, 4 * run):
        # abs() hides the stride, or the compiler would take the runs to overlap, and not vectorise.
        first = np.uint64(abs(start))
        for i in range(first, first + step):
            j, k, m = i + step, i + step + step, i + step + step + step
            a, b, c, d = cells[i], cells[j], cells[k], cells[m]
            a, b, c, d = narrow(a + c), narrow(b + d), narrow(a - c), narrow(twist * narrow(b - d))
            cells[i], cells[j], cells[k], cells[m] = a + b, a - b, c + d, c - d


def transform(table: Array, twist: complex = 1) -> None:
    """In place, down the columns of a contiguous table of 4^k rows. Long rows are fastest.

    With the twist 1j it is the Fourier transform over the index's digits modulo 4, with the digits
    1 and 2 of the result swapped.
    """
    run, factor = table.shape[1], table.dtype.type(twist)
    while run < table.size:
        _step(table.ravel(), run, factor)
        run *= 4


def peak(cells: Array) -> int:
    """The flat index of the entry that is furthest from 0."""
    return max(int(cells.argmax()), int(cells.argmin()), key=lambda at: abs(cells.item(at)))
