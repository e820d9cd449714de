"""Finds the three rows of bits whose xor is least balanced."""

import numpy as np

from randtest.core.jit import kernel, popcount
from randtest.core.samples import Array
from randtest.core.tables import aligned_zeros

# A xor is given up halfway unless it leans this far, as 8% do by chance. Of those that would end
# at 5.5 standard deviations, 99.9% do.
HALFWAY_SIGMAS = 1.75
TILE = 16  # rows that stay in the fastest cache


@kernel
def _scan(pairs: Array, rows: Array, least: int, constant: int, best: Array) -> int:
    """Tries pairs[b] with rows[c], for b < c. Each row is in two halves."""
    width, extreme = rows.shape[2], 0
    for tile in range(0, len(rows), TILE):
        for c in range(tile + 1, len(rows)):
            for b in range(tile, min(tile + TILE, c)):
                excess = half = 0
                while half < rows.shape[1] and abs(excess) >= half * least:
                    ones = 0
                    for k in range(width):
                        at = np.uint64(half)
                        ones += popcount(pairs[np.uint64(b), at, k] ^ rows[np.uint64(c), at, k])
                    excess += 2 * ones - 64 * width
                    half += 1
                if abs(excess) > abs(extreme) and excess != constant:
                    extreme, best[0], best[1] = excess, b, c
    return extreme


def most_biased(firsts: Array, rows: Array, overlapping: bool) -> tuple[int, list[int]]:
    """Ones less zeros in the xor of firsts[a], rows[b] and rows[c], and a < b < c.

    If the rows are `overlapping`, a xor that is always 0 is passed over.
    """
    halves, pairs = aligned_zeros((2, len(rows), 2, rows.shape[1] // 2), np.uint64)
    halves[:], times = rows.reshape(halves.shape), 64 * rows.shape[1]
    least, best = int(HALFWAY_SIGMAS * (times / 2) ** 0.5), np.zeros(2, np.int64)
    peaks = []
    for a, first in enumerate(firsts):
        later = halves[a + 1 :]
        np.bitwise_xor(later, first.reshape(2, -1), out=pairs[: len(later)])
        excess = _scan(pairs, later, least, -times * overlapping, best)
        peaks.append((excess, [a, *(best + a + 1).tolist()]))
    return max(peaks, key=lambda peak: abs(peak[0]))
