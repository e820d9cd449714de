"""Lattice reduction (Lenstra, Lenstra and Lovász 1982), fed a few bits at a time.

The basis is exact, in 64-bit integers. A triangular copy in floats steers the reduction, and is
made afresh after each feeding, so that rounding has no time to build up. If it misleads all the
same, the vectors are only longer than they could be.
"""

import math

import numpy as np

from randtest.core.jit import kernel
from randtest.core.samples import Array

FEED_BITS = 8
DELTA = 0.8  # against 0.95: vectors half as long again, in 0.6 of the time
# Per feeding and per square of the dimension. Random lattices take about 2.
MOST_SWAPS = 24


@kernel
def _triangulate(basis: Array, order: Array, lower: Array) -> None:
    """The basis vectors in a frame in which the k-th has k + 1 coordinates (Householder)."""
    count, width = basis.shape
    columns, dots = np.empty((width, count)), np.empty(count)
    for k in range(count):
        for i in range(width):
            columns[i, k] = basis[order[k], i]
    for k in range(count):
        norm = 0.0
        for i in range(k, width):
            norm += columns[i, k] ** 2
        norm = math.copysign(math.sqrt(norm), columns[k, k])
        columns[k, k] += norm
        later = range(np.uint64(k + 1), np.uint64(count))
        for j in later:
            dots[j] = 0
        for i in range(k, width):
            factor = columns[i, k] / (norm * columns[k, k])
            for j in later:
                dots[j] += factor * columns[i, j]
        for i in range(k, width):
            factor = columns[i, k]
            for j in later:
                columns[i, j] -= factor * dots[j]
        columns[k, k] = -norm
        for i in range(count):
            lower[order[k], i] = columns[i, k] if i <= k else 0.0


@kernel
def _reduce(basis: Array, order: Array, lower: Array) -> None:
    """Vector k is row order[k] of both arrays, so that a swap moves no row."""
    count, width = basis.shape
    inverse = np.empty(count)
    for k in range(count):
        inverse[k] = 1 / lower[order[k], k]
    k, swaps = 1, MOST_SWAPS * count * count
    while k < count and swaps:
        row, too_short = order[k], False
        for j in range(k - 1, -1, -1):
            other, ratio = order[j], lower[row, j] * inverse[j]
            if 0.51 < abs(ratio) < 2.0**62:
                times = np.rint(ratio)
                for i in range(np.uint64(j + 8 & ~7)):
                    lower[row, i] -= times * lower[other, i]
                for i in range(np.uint64(width)):
                    basis[row, i] -= np.int64(times) * basis[other, i]
            if j == k - 1:
                too_short = lower[row, j] ** 2 + lower[row, k] ** 2 < DELTA * lower[other, j] ** 2
                if too_short:
                    break
        if too_short:
            order[k], order[k - 1] = order[k - 1], row
            inverse[k - 1] = 1 / math.sqrt(lower[row, k - 1] ** 2 + lower[row, k] ** 2)
            cos, sin = lower[row, k - 1] * inverse[k - 1], lower[row, k] * inverse[k - 1]
            for j in range(k - 1, count):
                left, right = lower[order[j], k - 1], lower[order[j], k]
                lower[order[j], k - 1] = cos * left + sin * right
                lower[order[j], k] = cos * right - sin * left
            lower[row, k] = 0
            inverse[k] = 1 / lower[order[k], k]
            k, swaps = max(k - 1, 1), swaps - 1
        else:
            k += 1


@kernel
def _feed(equations: Array, precision: int, basis: Array, shortest: Array) -> None:
    """A row of the basis is a vector of coefficients, and then its error in each equation."""
    (count, terms), size = equations.shape, len(basis)
    order = np.empty(size, np.uint64)
    for k in range(size):
        order[k] = (k + terms) % size
        basis[k, k] = 1
    lower = np.zeros((size, size + 7 & ~7))
    for stage in range(len(shortest)):
        fed = stage * FEED_BITS
        bits = min(FEED_BITS, precision - fed)
        for k in range(size):
            for j in range(count):
                error = basis[k, terms + j] << bits
                for i in range(terms if fed < 64 else 0):
                    digit = equations[j, i] << np.uint64(fed) >> np.uint64(64 - bits)
                    error += basis[k, i] * np.int64(digit)
                basis[k, terms + j] = error
        _triangulate(basis, order, lower)
        _reduce(basis, order, lower)
        for k in range(shortest.shape[1]):
            for i in range(terms):
                shortest[stage, k, i] = basis[order[k], i]


def short_vectors(equations: Array, precision: int, count: int, *, wraps: bool = True) -> Array:
    """Small integers a that bring a . equation near 0 for each row of 64-bit binary fractions.

    An error of 2^-precision counts as much as a coefficient of 1. If the sums wrap, any whole
    number is as good as 0. The result holds the first `count` vectors after each feeding.
    """
    rows, terms = equations.shape
    basis = np.zeros((terms + rows * wraps, terms + rows + 7 & ~7), np.int64)
    shortest = np.empty((-(-precision // FEED_BITS), count, terms), np.int64)
    _feed(np.ascontiguousarray(equations), precision, basis, shortest)
    return shortest


def work(terms: int, equations: int, precision: int) -> float:
    """Swaps grow with the first three factors, and the cost of a swap with the last."""
    return terms * equations * precision * (terms + equations + 8) * 3.5
