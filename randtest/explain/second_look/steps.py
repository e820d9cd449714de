"""Fits a regular grid to many values, and tests them exactly under each way of rounding to it."""

import numpy as np

from randtest.core.samples import Array
from randtest.explain.second_look.case import Case, spread_of
from randtest.laws.rounding import FINE_SHARE, SINGLE, Rounding
from randtest.laws.scipy_names import quietly
from randtest.laws.spacing import Spacing, find_spacing
from randtest.nulls.distribution import Distribution

JUDGED = 4096
MOST_BINS = 1 << 14
LEAST_CHANCE = 2.0**-40
LAST_PLACE = 2.0 ** (1 - SINGLE.bits)
# How many steps below its point each way's bin begins, for points above 0 and below 0.
WAYS = {"rounded": (0.5, 0.5), "cut off": (0, 1), "rounded down": (0, 0), "rounded up": (1, 1)}


def uniform() -> Distribution:
    return Distribution.of("uniform")


def rounding_of(points: Array) -> Rounding:
    """What all of some sorted, distinct values leave open."""
    return Rounding.of(points[:: -(-points.size // JUDGED)], judged=JUDGED)


def errors_of(points: Array, stored: Rounding) -> Array:
    """How far print and float32 may have moved each from a grid."""
    sizes = np.abs(points)
    return np.asarray(stored.printing_error(sizes) + LAST_PLACE * (sizes + np.median(sizes)))


def fitted_grid(values: Array) -> Spacing | None:
    """The regular grid that the values were on before they were last stored or printed."""
    points = np.unique(values)
    if not 2 <= points.size <= values.size / 2 or not np.abs(points).max() < 1e100:
        return None
    errors = errors_of(points, rounding_of(points))
    # Among the commonest values no point of the grid is left out, so their ranks count its steps.
    low, high = np.searchsorted(points, np.quantile(values, [0.25, 0.75]))
    bulk = points[max(0, low - 1) : high + 2]
    by_rank = Spacing(*np.polyfit(np.arange(bulk.size), bulk, 1))
    for rough in filter(None, (find_spacing(points, errors), by_rank)):
        grid = refined(rough, points, float(np.median(bulk)))
        on_it = np.abs(points - grid.nearest(points)) <= np.minimum(2 * errors, 0.45 * grid.step)
        if on_it.all() and np.diff(grid.places(points)).all():
            return grid
    return None


def refined(grid: Spacing, points: Array, middle: float) -> Spacing:
    """Fits the points from the middle outwards, so that no step is miscounted."""
    for steps in 2.0 ** np.arange(2, 32):
        near = points[np.abs(points - middle) < steps * grid.step]
        if np.unique(places := grid.places(near) - grid.places(np.array(middle))).size > 1:
            grid = Spacing(*np.polyfit(places, near, 1))
        if near.size == points.size:
            break
    return grid


def is_coarse(grid: Spacing, null: Distribution) -> bool:
    """On a finer one, the test itself allows for every way."""
    return grid.step > FINE_SHARE * spread_of(null)


def way_that_fits(
    case: Case, null: Distribution, values: Array, grid: Spacing, on_it: Array | bool = True
) -> str | None:
    """Values that are not `on_it` are first rounded in the same way.

    Each then gets a random quantile within its bin, which is uniform if the way is right.
    """
    for way, (above_zero, below_zero) in WAYS.items():
        shift = np.where(on_it, 0, np.where(values > 0, above_zero, below_zero) - 0.5)
        points, which = np.unique(grid.nearest(values + shift * grid.step), return_inverse=True)
        if points.size > MOST_BINS:
            return None
        starts = points - grid.step * np.where(points > grid.step / 2, above_zero, below_zero)
        stops = points + grid.step * (1 - np.where(points < -grid.step / 2, below_zero, above_zero))
        with quietly():
            below, chances = null.law.cdf(starts), null.law.cdf(stops) - null.law.cdf(starts)
        quantiles = below[which] + chances[which] * np.random.default_rng(0).random(which.size)
        if (chances > LEAST_CHANCE).all() and case.passes(quantiles, uniform()):
            return way
    return None
