"""Predicts characters that were drawn as floor(u * size), where the bits of u obey a recurrence.

Only the top bit of u shows in every character. Each lower bit shows in some: those whose interval
lies on one side of that bit's boundary. The recurrence fills in the rest, one bit after another,
and then runs on by itself.
"""

import math
from collections.abc import Sequence

import numpy as np

from randtest.codes.shared import gf2
from randtest.core.jit import kernel
from randtest.core.samples import Array
from randtest.tokens.predictors import MISS, MOST_FITTED_ROWS, Predictor

MOST_LEVELS = 12
MOST_UNKNOWNS = 8192  # the work grows as their cube
SPARE_CHECKS, CHECKS_PER_UNKNOWN = 24, 1.1


class HiddenBits(Predictor):
    def __init__(self, past: Array, size: int, lags: Sequence[int]) -> None:
        self._lags, self.terms = np.array(lags[1:]), len(lags)
        stream = past.ravel().astype(np.int64)
        cells, levels = np.zeros(stream.size, np.uint16), 0
        while levels < MOST_LEVELS:
            middles, scale = (2 * cells.astype(np.int64) + 1) * size, 2 << levels
            ones = stream * scale >= middles
            bits = _fill_in(ones, ones | ((stream + 1) * scale <= middles), self._lags)
            if bits is None:
                break
            cells, levels = 2 * cells + bits, levels + 1
        self._tail = cells[-lags[-1] :]
        # The share of each cell of u that gives each character.
        edges = np.arange(size + 1) * 2**levels / size - np.arange(2**levels)[:, None]
        self._bits = -np.log2((1 - MISS) * np.diff(edges.clip(0, 1)) + MISS / size)
        rows = self._bits[cells, stream].reshape(past.shape)[-MOST_FITTED_ROWS:]
        self.mean_bits = float(rows.sum(1).mean())

    def bits(self, words: Array) -> Array:
        reach = self._tail.size
        cells = np.concatenate([self._tail, np.zeros(words.size, np.uint16)])
        _extend(cells, self._lags)
        self._tail = cells[-reach:]
        bits: Array = self._bits[cells[reach:].reshape(words.shape), words]
        return bits


@kernel
def _extend(cells: Array, lags: Array) -> None:
    for time in range(lags[-1], cells.size):
        total = 0
        for lag in lags:
            total ^= cells[time - lag]
        cells[time] = total


def _fill_in(ones: Array, known: Array, lags: Array) -> Array | None:
    """The one sequence that obeys the recurrence and has these known bits, if there is one."""
    bits = ones.astype(np.uint16)
    # Lags with a common factor describe that many interleaved sequences, which are cheaper apart.
    phases = math.gcd(*lags)
    for phase in range(phases):
        if not _solve_start(bits[phase::phases], known[phase::phases], lags // phases):
            return None
    _extend(bits, lags)
    return bits if (bits == ones)[known].all() else None


def _solve_start(bits: Array, known: Array, lags: Array) -> bool:
    """Sets the unknown bits, which are 0 on entry, in a stretch at the start."""
    degree = int(lags[-1])
    # With few checks, a bit in a gap of a sparse recurrence would enter none.
    needed = degree + SPARE_CHECKS + np.maximum(CHECKS_PER_UNKNOWN * np.cumsum(~known), degree / 4)
    length = int((np.arange(known.size) >= needed).argmax())
    unknown = np.flatnonzero(~known[:length])
    if not length or unknown.size > MOST_UNKNOWNS:
        return False
    # A row for each check: the xor of the known bits that enter it, and then the unknown ones.
    checks = length - degree
    entries = np.zeros((checks, 1 + unknown.size), np.uint8)
    for lag in (0, *lags):
        entered = unknown + lag - degree
        within = np.flatnonzero((entered >= 0) & (entered < checks))
        entries[entered[within], 1 + within] = 1
        entries[:, 0] ^= bits[degree - lag : length - lag].astype(np.uint8)
    rows = gf2.packed(entries)
    pivots = gf2.eliminate(rows, checks)
    solving = pivots > 0
    bits[unknown[pivots[solving] - 1]] = rows[solving, 0] & np.uint64(1)
    return int(solving.sum()) == unknown.size and 0 not in pivots
