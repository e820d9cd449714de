"""How much data the default battery needs for a defect, from its own weights and scores.

Both defects are found first by the counter of bit pairs, which sees every bit. It is scored on the
counts that it would expect, and the other codes are taken to add nothing.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from randtest.codes import battery
from randtest.codes.uniform.counts.bits import BitPairs
from randtest.core.errors import InputError
from randtest.core.samples import Array
from randtest.engine.mixture import Mixture
from randtest.stream.chunks import Setup

Defect = Literal["bias", "repeat"]
# Between them, these keep every count within 63 bits.
SMALLEST_DEVIATION = 2.0**-24
MOST_BYTES = 1 << 56


@dataclass(frozen=True, kw_only=True)
class Plan:
    """About half of all tests reject a source with this deviation within `bytes`."""

    type: str = "plan"
    defect: Defect
    alpha: float
    bytes: int
    deviation: float | None  # None if no deviation shows in so few bytes
    limit_bytes: int | None  # what a test would need that knew the deviation beforehand


def bits_per_byte(deviation: float) -> float:
    """The Kullback-Leibler divergence from uniform, which is the same for both defects."""
    sides = [side for side in (2 * deviation, -2 * deviation) if side > -1]
    return 4 * sum((1 + side) * math.log1p(side) for side in sides) / math.log(2)


class Planner:
    def __init__(self, alpha: float) -> None:
        members = Mixture(battery.UNIFORM, Setup()).members()
        self._alpha = alpha
        self._counter, self._log2_share = next(
            (it.bettor, it.log2_weight) for it in members if isinstance(it.bettor, BitPairs)
        )

    def for_deviation(self, defect: Defect, deviation: float) -> Plan:
        if not SMALLEST_DEVIATION <= abs(deviation) <= 0.5:
            raise InputError(f"the size of --{defect} must lie from 2^-24 to 0.5")
        nbytes = _least(lambda size: self._rejects(defect, deviation, size), 1, MOST_BYTES)
        return self._plan(defect, math.ceil(nbytes), deviation)

    def for_size(self, defect: Defect, nbytes: int) -> Plan:
        if not 1 <= nbytes <= MOST_BYTES:
            raise InputError("-n must lie from 1 to 2^56 bytes")
        if not self._rejects(defect, 0.5, nbytes):
            return self._plan(defect, nbytes, None)
        deviation = _least(lambda size: self._rejects(defect, size, nbytes), 2.0**-32, 0.5)
        return self._plan(defect, nbytes, deviation)

    def _plan(self, defect: Defect, nbytes: int, deviation: float | None) -> Plan:
        limit = math.ceil(-math.log2(self._alpha) / bits_per_byte(deviation)) if deviation else None
        return Plan(
            defect=defect, alpha=self._alpha, bytes=nbytes, deviation=deviation, limit_bytes=limit
        )

    def _rejects(self, defect: Defect, deviation: float, nbytes: float) -> bool:
        tally = np.rint(8 * nbytes * pair_chances(defect, deviation)).astype(np.int64)
        return self._log2_share + self._counter.score(tally) >= -math.log2(self._alpha)


def pair_chances(defect: Defect, deviation: float) -> Array:
    """[bit order, bit before, bit], for a source whose bits run high bit first."""
    lean, signs = 2 * deviation, np.array([-1, 1])
    if defect == "bias":
        return np.array([np.outer(1 + lean * signs, 1 + lean * signs) / 4] * 2)
    # Read low bit first, one pair in eight is really 15 bits apart.
    leans = (lean, (7 * lean + lean**15) / 8)
    return np.array([(1 + each * np.outer(signs, signs)) / 4 for each in leans])


def _least(enough: Callable[[float], bool], low: float, high: float) -> float:
    """To within 0.1%, by bisection of the logarithm."""
    while high > 1.001 * low:
        middle = math.sqrt(low * high)
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high
