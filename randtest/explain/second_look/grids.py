"""Readings of values that were rounded or cut off in a way that the test does not allow for."""

from collections.abc import Iterator

import numpy as np

from randtest.core.samples import Array, SampleLaw
from randtest.explain.second_look.case import Case, spread_of
from randtest.laws.rounding import FINE_SHARE, SINGLE, Rounding
from randtest.laws.scipy_names import quietly
from randtest.laws.spacing import Spacing
from randtest.nulls.distribution import Distribution
from randtest.nulls.weights import Weights

MOST_STEPS = 1 << 14
LEAST_CHANCE = 2.0**-40
UNROUNDED = "give the values as they were before that, or with more digits"


def coarse_steps(case: Case) -> str | None:
    """Each value gets a random quantile within its step, which is uniform if the way is right."""
    null = case.continuous
    if not null or not (grid := _fitted_grid(case.values)):
        return None
    points, which = np.unique(grid.nearest(case.values), return_inverse=True)
    if grid.step <= FINE_SHARE * spread_of(null):  # the test has allowed for all the ways
        return None
    for way, ends in _ways(points, grid.step):
        with quietly():
            below, above = np.reshape(null.law.cdf(ends.ravel()), (2, -1))
        shares = np.random.default_rng(0).random(which.size)
        quantiles = below[which] + (above - below)[which] * shares
        if (above - below > LEAST_CHANCE).all() and case.mended_by(quantiles, _uniform()):
            return f"the values fit the claim if they were {way} to {grid.name}: {UNROUNDED}"
    return None


def blurred_steps(case: Case) -> str | None:
    """Tenths of a degree Celsius, printed as tenths of a degree Fahrenheit, are unevenly spaced."""
    if not case.continuous or not (grid := _fitted_grid(case.values)):
        return None
    values = np.append(case.values, case.kept.recent)
    restored = grid.nearest(values)
    if np.abs(restored - values).max() > grid.step / 16 and case.passes(restored):
        return (
            f"the values fit the claim if they were rounded to {grid.name} and then rounded "
            "again, as after a change of units: give them in their first unit, or with more digits"
        )
    return None


def uneven_floats(case: Case) -> str | None:
    """The uniform null's cells suit only decimals and binary grids. `--dist` allows for any."""
    values, bits = case.values, case.settings.input.bits
    if not case.null.uniform or not (grid := _fitted_grid(values[values >= 0.5])):
        return None
    if grid.step * MOST_STEPS < 1 or (bits and grid.step * (2**bits - 1) > 1.001):
        return None
    decimals = Rounding.of(values).decimals
    if decimals is not None and grid.step < 1.01 * 10.0**-decimals:
        return None
    # The order of the values may be at fault, or their last digits, and `--dist` could miss both.
    if not case.passes(values, _uniform()) or not _are_even(case, grid):
        return None
    if case.passes(np.random.default_rng(0).permutation(values)):
        return None
    return (
        f"the floats are uniform if they were rounded or cut off to {grid.name}: give "
        "--dist uniform, which allows for that, or the floats as they were before"
    )


def rounded_labels(case: Case) -> str | None:
    """A listed 0.3333 may have been saved as 0.33."""
    null, values = case.null, case.values
    if not isinstance(null, Weights) or not values.size or (listed := null.ladder.values) is None:
        return None
    seen, which = np.unique(values, return_inverse=True)
    if seen.size > listed.size or not (listed % 1).any() or not np.isfinite(seen).all():
        return None
    nearest = np.rint(np.interp(seen, listed, np.arange(listed.size))).astype(int)
    meant = listed[nearest]
    alike = np.abs(seen - meant) < 2 * Rounding.of(seen, judged=seen.size).reach(meant) * 0.999
    if not alike.all() or np.unique(meant).size < seen.size or not case.mended_by(meant[which]):
        return None
    odd = int(np.abs(seen - meant).argmax())
    return (
        f"the values fit the weights if they were rounded, as {meant[odd]:.15g} to "
        f"{seen[odd]:.15g}: write the labels of --weights as the values are written"
    )


def _uniform() -> Distribution:
    return Distribution.of("uniform")


def _ways(points: Array, step: float) -> Iterator[tuple[str, Array]]:
    """Each way of rounding, with the two ends of what it takes to each point."""
    yield "rounded", points + step * np.array([[-0.5], [0.5]])
    yield "cut off", points + step * np.array([points < step / 2, points > -step / 2]) * [[-1], [1]]
    yield "rounded down", points + step * np.array([[0], [1]])
    yield "rounded up", points + step * np.array([[-1], [0]])


def _are_even(case: Case, grid: Spacing) -> bool:
    """Whether the grid's points well between 1/2 and 1 are equally likely."""
    first, last = grid.places(np.array([0.5 + 1.5 * grid.step, 1 - 1.5 * grid.step]))
    if last <= first:
        return True
    places, law = grid.places(case.values), SampleLaw(int(last - first) + 1)
    inner = places[(places >= first) & (places <= last)] - first
    return case.passes(inner.astype(law.dtype), law=law)


def _fitted_grid(values: Array) -> Spacing | None:
    """The regular grid that the values were on before they were last stored or printed."""
    points = np.unique(values)
    if not 2 <= points.size <= values.size / 2 or not np.abs(points).max() < 1e100:
        return None
    # Among the commonest values no point of the grid is left out, so their ranks count its steps.
    low, high = np.searchsorted(points, np.quantile(values, [0.25, 0.75]))
    bulk = points[max(0, low - 1) : high + 2]
    grid = Spacing(*np.polyfit(np.arange(bulk.size), bulk, 1))
    for reach in bulk.size * 2.0 ** np.arange(1, 12):
        near = points[np.abs(grid.places(points)) < reach]
        grid = Spacing(*np.polyfit(grid.places(near), near, 1))
    stored = Rounding.of(points[:: -(-points.size // 4096)], judged=4096)
    sizes = np.abs(points) + np.abs(points).mean()
    errors = 1.5 * stored.printing_error(np.abs(points)) + sizes * 2.0 ** (1 - SINGLE.bits)
    on_it = np.abs(points - grid.nearest(points)) <= np.minimum(errors, 0.45 * grid.step)
    return grid if on_it.all() and np.diff(grid.places(points)).all() else None
