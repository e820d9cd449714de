"""A Bayesian code's probability over that of the best-fitting i.i.d. law.

The rows of a table share out the samples, by context or by time, and each row has its own Pólya
urn. The true law fits no better than the best, so the ratio never exceeds the code's likelihood
ratio against the true law, which is a martingale (Ramdas, Ruf, Larsson and Koolen 2022).
"""

import math
from collections.abc import Sequence

import numpy as np

from randtest.jit import kernel
from randtest.samples import Array

_STIRLING_FROM = 1 << 16


def log2_over_best_iid(tables: Array, starting_balls: Sequence[float]) -> Array:
    """The ratio for each of tables[table, row, symbol], mixed over the urns' balls per symbol."""
    counts = np.ascontiguousarray(tables, np.int64)
    columns = counts.sum(axis=1)
    shares = columns / np.maximum(1, columns.sum(axis=1, keepdims=True))
    ln_ratios = np.zeros((len(starting_balls), len(counts)))
    for balls, out in zip(starting_balls, ln_ratios, strict=True):
        _add_ln_ratios(counts, shares, balls, out)
    mixed: Array = np.logaddexp.reduce(ln_ratios) / math.log(2) - math.log2(len(ln_ratios))
    return mixed


@kernel
def _ln_rising(count: int, balls: float) -> float:
    """ln Gamma(count + balls) - (count ln count - count): small, however large the count."""
    if count < _STIRLING_FROM:
        return math.lgamma(count + balls) - count * math.log(count) + count
    total = count + balls
    stirling = (balls - 0.5) * math.log(total) + math.log(2 * math.pi) / 2
    return count * math.log1p(balls / count) - balls + stirling + 1 / (12 * total)


@kernel
def _add_ln_ratios(counts: Array, shares: Array, balls: float, out: Array) -> None:
    """Written in the deviations from the expected counts, so that no large terms cancel."""
    symbols = counts.shape[2]
    ln_empty_cell, ln_empty_row = math.lgamma(balls), math.lgamma(symbols * balls)
    for table in range(counts.shape[0]):
        for row in range(counts.shape[1]):
            total = 0
            for symbol in range(symbols):
                total += counts[table, row, symbol]
            if total == 0:
                continue
            ln_ratio = ln_empty_row - _ln_rising(total, symbols * balls)
            for symbol in range(symbols):
                count, expected = counts[table, row, symbol], total * shares[table, symbol]
                ln_ratio += expected - count
                if count:
                    excess = (count - expected) / expected
                    ln_ratio += count * (
                        math.log1p(excess) if excess > -0.5 else math.log(count / expected)
                    )
                    ln_ratio += _ln_rising(count, balls) - ln_empty_cell
            out[table] += ln_ratio
