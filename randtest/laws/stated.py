"""The cells of a distribution of SciPy, with bounds that allow for rounding and for its errors."""

from functools import lru_cache

import numpy as np

from randtest.core.errors import InputError
from randtest.core.samples import Array
from randtest.laws.cuts import continuous_cuts, discrete_cuts
from randtest.laws.ladder import Ladder, find_cells
from randtest.laws.rounding import DOUBLE_ERROR, Rounding
from randtest.laws.scipy_names import Frozen, quietly

RELATIVE_ERROR = 2.0**-26  # allowed to the CDF, as a share of the nearer tail
KEPT_SLACKS = 64  # a grid's step is known a little differently from each chunk


class Stated(Ladder):
    def __init__(self, law: Frozen) -> None:
        self.discrete, self.support = law.discrete, law.support
        with quietly():
            self._cuts = discrete_cuts(law) if law.discrete else continuous_cuts(law)
            edges = self._cuts.edges
            below = np.asarray(self._cuts.cdf(edges), float)
        sound = _rising_outwards(below)
        if not sound.any() and not (law.discrete and not edges.size):
            raise InputError(f"SciPy cannot compute {law.name}: check its parameters")
        self._edges = edges[sound]
        self.below = np.concatenate([[0], below[sound], [1]])
        self.values = self._typical_values()
        self._quartiles = np.interp([0.25, 0.75], self.below[1:], self.values)
        self.typical_size = float(np.abs(self._quartiles).max())
        self.rarest = float(self.values[self.chances.argmin()])
        self._slack_of = lru_cache(KEPT_SLACKS)(self._slack)
        self._least_reach = Rounding().reach(self._edges + self.discrete / 2, self.discrete)
        self._least_band = self._band(self._edges, self._least_reach)

    def cells_of(self, samples: Array) -> Array:
        return find_cells(samples, self._edges)

    def rounding(self, samples: Array) -> Rounding:
        return Rounding.of(samples, self.discrete)

    def slack(self, samples: Array) -> Array:
        return self._slack_of(self.rounding(samples))

    def excuses(self, values: Array, rounding: Rounding) -> Array:
        """Which of some values outside the support can be values of it that were rounded."""
        ends = np.array(self.support)
        finite = np.isfinite(ends)
        cancelled = DOUBLE_ERROR * np.abs(ends[finite]).max(initial=0) * (not self.discrete)
        reach = rounding.overshoot(np.where(finite, ends, 0), self.discrete) + cancelled
        near = (values >= ends[0] - reach[0]) & (values <= ends[1] + reach[1])
        greatest = rounding.greatest
        overflows = np.array([self._chance_below(-greatest), 1 - self._chance_below(greatest)])
        near &= np.isfinite(values) | (overflows > 0)[(values > 0).astype(int)]
        return np.asarray(near & (values == np.floor(values)) if self.discrete else near)

    def name(self, start: int, stop: int) -> str:
        bounds = np.concatenate([[self.support[0] - self.discrete], self._edges, self.support[1:]])
        low, high = bounds[start] + self.discrete, bounds[stop]
        if self.discrete:
            if np.isinf(low) or np.isinf(high):
                return f"{high:.0f} or less" if np.isinf(low) else f"{low:.0f} or more"
            return f"{low:.0f}" if low == high else f"{low:.0f} to {high:.0f}"
        # Enough digits to tell each end from the cuts beside it.
        first, last = (_shortest(bounds, cut) for cut in (start, stop))
        if start == 0 or stop == self.size:
            return f"below {last}" if start == 0 else f"above {first}"
        return f"{first} to {last}"

    def is_one_value(self, start: int, stop: int) -> bool:
        return self.discrete and " " not in self.name(start, stop)

    def _chance_below(self, point: float) -> float:
        """Roughly: the chance below the nearest cut that is further out."""
        return float(self.below[np.searchsorted(self._edges, point) + (point > 0)])

    def _slack(self, rounding: Rounding) -> Array:
        edges, below = self._edges, self.below[1:-1]
        reaches = rounding.reaches(edges + self.discrete / 2, self.discrete, self._quartiles)
        reach = reaches.max(axis=0)
        band, wider = self._least_band.copy(), reach > 2 * self._least_reach
        band[:, wider] = self._band(edges[wider], reaches[:, wider])
        band[0, edges + reach > rounding.greatest] = self._chance_below(-rounding.greatest)
        band[1, edges - reach < -rounding.greatest] = self._chance_below(rounding.greatest)
        tail = np.minimum(below, 1 - below)
        grain = np.full((2, edges.size), Rounding().grain if self.discrete else rounding.grain)
        # A grid of uniform numbers may cut an endless tail short, but can at most double it.
        endless = np.where(below < 0.5, *np.isinf(self.support))
        fatter = (below < 0.5).astype(int), np.arange(edges.size)
        grain[fatter] = np.where(endless, np.minimum(tail, grain[fatter]), grain[fatter])
        moved = np.maximum([below - band[0], band[1] - below], 0)
        slack = moved + grain + tail * RELATIVE_ERROR + self._cuts.error
        return np.pad(np.minimum(slack, [below, 1 - below]), ((0, 0), (1, 1)))

    def _band(self, edges: Array, reach: Array) -> Array:
        """The CDF on each side of the edges. A small reach is doubled, to serve for more."""
        reach = reach * (2 if reach is self._least_reach else 1)
        sides = edges + reach * [[-1], [1]]
        if self.discrete:
            sides = np.where(reach > 0, [np.floor(sides[0]), np.ceil(sides[1])], edges)
        with quietly():
            lower, upper = np.reshape(self._cuts.cdf(sides.ravel()), (2, -1))
        upper = np.where(sides[1] > self._cuts.end, 1, upper)
        return np.array([np.nan_to_num(lower, nan=0), np.nan_to_num(upper, nan=1)])

    def _typical_values(self) -> Array:
        edges = self._edges
        if not edges.size:
            return np.array(self.support[:1])
        middles = edges[:-1] / 2 + edges[1:] / 2 + self.discrete / 2
        return np.concatenate([edges[:1], middles, edges[-1:] + self.discrete])


def _rising_outwards(below: Array) -> Array:
    """Which chances to keep: a CDF that fails does so in its far tails."""
    sound = (below >= 0) & (below <= 1)
    if not sound.any():
        return sound
    middle = int(np.where(sound, np.abs(below - 0.5), 1).argmin())
    usable = np.where(sound, below, below[middle])
    upper, lower = usable[middle:], usable[: middle + 1][::-1]
    sound[middle:] &= upper >= np.maximum.accumulate(upper)
    sound[: middle + 1] &= (lower <= np.minimum.accumulate(lower))[::-1]
    return sound


def _shortest(bounds: Array, cut: int) -> str:
    gaps = np.diff(bounds[max(0, cut - 1) : cut + 2])
    value, allowed = bounds[cut], gaps.min() / 2
    if np.isinf(value):
        return f"{value}"
    if abs(value) < allowed / 1000 < np.inf:
        return "0"
    spellings = (f"{value:.{digits}g}" for digits in range(3, 18))
    return next((text for text in spellings if abs(float(text) - value) <= allowed), f"{value}")
