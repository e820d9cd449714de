"""How much data the default battery needs for a defect, from its own weights and scores.

Both defects are found first by the chains of bits that the byte-pair counter holds. That counter is
scored on the counts it would expect, and the other codes are taken to add nothing.
"""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, cast

import numpy as np

from randtest.chunks import BYTES, Chunk, Setup
from randtest.codes import battery
from randtest.codes.statistical.chains import Chain, log2_mixture
from randtest.codes.statistical.markov import Markov
from randtest.codes.statistical.views import Field, View
from randtest.errors import InputError
from randtest.options import Options
from randtest.portfolio import Portfolio
from randtest.samples import Array

Defect = Literal["bias", "repeat"]
SMALLEST_DEVIATION = 2.0**-24
MOST_BYTES = 1 << 48
# Expected counts are worked out for this many bytes, and then scaled.
_SCALE = 2.0**52


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Half of all tests reject a source with this deviation within `bytes`."""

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
        options = Options(alpha=alpha)
        holdings = Portfolio(battery.select(options), Setup(options=options)).holdings
        self._alpha = alpha
        self._counter, self._log2_share = next(
            (held.bettor, held.log2_share)
            for held in holdings
            if isinstance(held.bettor, Markov) and held.bettor.view == Field(BYTES)
        )
        self._offered, self._counted = _thinning_curve(self._counter)

    def for_deviation(self, defect: Defect, deviation: float) -> Plan:
        if not SMALLEST_DEVIATION <= abs(deviation) <= 0.5:
            raise InputError(f"the size of --{defect} must lie from 2^-24 to 0.5")
        chains = self._chains(defect, deviation)
        nbytes = _least(lambda size: self._rejects(chains, size), 1, self._offered[-1])
        if nbytes is None:
            raise InputError("no test of any feasible size would reveal that")
        return self._plan(defect, math.ceil(nbytes), deviation)

    def for_size(self, defect: Defect, nbytes: int) -> Plan:
        if not 1 <= nbytes <= MOST_BYTES:
            raise InputError("-n must lie from 1 to 2^48 bytes")
        deviation = _least(lambda d: self._rejects(self._chains(defect, d), nbytes), 2.0**-30, 0.5)
        return self._plan(defect, nbytes, deviation)

    def _plan(self, defect: Defect, nbytes: int, deviation: float | None) -> Plan:
        limit = math.ceil(-math.log2(self._alpha) / bits_per_byte(deviation)) if deviation else None
        return Plan(
            defect=defect, alpha=self._alpha, bytes=nbytes, deviation=deviation, limit_bytes=limit
        )

    def _chains(self, defect: Defect, deviation: float) -> list[Chain]:
        tally = np.rint(_pair_chances(defect, deviation) * _SCALE).astype(np.int64)
        return list(self._counter.chains(tally))

    def _rejects(self, chains: list[Chain], nbytes: float) -> bool:
        counted = float(np.interp(nbytes, self._offered, self._counted))
        expected = [_scaled(chain, counted / _SCALE) for chain in chains]
        return self._log2_share + log2_mixture(expected) >= -math.log2(self._alpha)


def _pair_chances(defect: Defect, deviation: float) -> Array:
    """Of each 16 bits in a row, high bit first."""
    pairs = np.arange(1 << 16)
    trials, outcomes = (16, pairs) if defect == "bias" else (15, ~(pairs ^ pairs >> 1) & 0x7FFF)
    hits = np.arange(trials + 1)
    by_hits = (1 + 2 * deviation) ** hits * (1 - 2 * deviation) ** (trials - hits) / (1 << 16)
    chances: Array = by_hits[np.bitwise_count(outcomes)]
    return chances


def _scaled(chain: Chain, factor: float) -> Chain:
    expected = replace(chain, counts=np.rint(chain.counts * factor).astype(np.int64))
    # Expected counts have no noise. Where that makes them too even, real ones would win nothing.
    too_even = expected.table.survey.excess <= 0
    return replace(chain, counts=np.zeros_like(chain.counts)) if too_even else expected


class _Meter(View):
    """Offers bytes, and adds up how many are asked for."""

    bits = 8
    name = "byte"
    offered = taken = 0

    def available(self, chunk: Chunk) -> int:
        return self.offered

    def symbols(self, chunk: Chunk, count: int) -> Array:
        self.taken += count
        return np.empty(0, np.uint8)


def _thinning_curve(counter: Markov) -> tuple[Array, Array]:
    """Sizes of input, and how many of their bytes the counter would count."""
    metered = copy.deepcopy(counter)
    metered.view = meter = _Meter()
    offered, counted = [0], [0]
    while offered[-1] < 1 << 58:
        meter.offered = 32 + offered[-1] // 32
        metered.update(cast(Chunk, None))
        offered.append(offered[-1] + meter.offered)
        counted.append(meter.taken)
    return np.array(offered, np.float64), np.array(counted, np.float64)


def _least(enough: Callable[[float], bool], low: float, high: float) -> float | None:
    """To within 1%. The search climbs, so that nothing far above the answer is ever tried."""
    while not enough(step := min(16 * low, high)):
        if step == high:
            return None
        low = step
    while step > 1.01 * low:
        middle = math.sqrt(low * step)
        low, step = (low, middle) if enough(middle) else (middle, step)
    return float(step)
