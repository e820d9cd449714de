"""The reading that only some of the values were rounded.

Allowing for the coarser rounding is not enough: where the two kinds take turns, or one follows the
other, the values are not draws from any one law, and the codes of dependence would see it.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from randtest.core.samples import Array
from randtest.explain.second_look.case import Case
from randtest.laws.rounding import HALF, SINGLE, Rounding, exponents
from randtest.laws.spacing import find_spacing
from randtest.nulls.sampler import Draws

MOST_PLACES = 6  # finer rounding moves no cell
UNLIKELY_NATS = 14
COMMONEST = 8
TOLERANCE = 2.0 ** (1 - SINGLE.bits)


class Way(NamedTuple):
    name: str
    step: Callable[[Array], Array | float]  # at each of these values
    origin: float = 0.0

    def applied(self, values: Array, finer: int = 1) -> Array:
        step = self.step(values) / finer
        return np.asarray(self.origin + step * np.rint((values - self.origin) / step))

    def holds(self, values: Array, finer: int = 1) -> Array:
        return np.asarray(
            np.abs(self.applied(values, finer) - values) <= TOLERANCE * np.abs(values)
        )


def partly_rounded(case: Case) -> str | None:
    if isinstance(case.null, Draws) and not case.continuous:
        return None
    values = np.append(case.values, case.kept.recent)
    with np.errstate(all="ignore"):
        for way in shown_ways(values):
            rounded = np.where(np.isfinite(values) & (values != 0), way.applied(values), values)
            if case.passes(rounded + 0.0):  # which leaves only one sign of zero
                return (
                    f"some values seem rounded to {way.name} and others do not, which would be "
                    f"taken for a fault: round them all to {way.name}, or test the two kinds apart"
                )
    return None


def shown_ways(values: Array) -> Iterator[Way]:
    """Ways of rounding that fit far more of the values than chance explains, but not all."""
    usable = (np.abs(values) > 1e-30) & (np.abs(values) < 1e30)
    if not usable.any():
        return
    points, counts = np.unique(values[usable], return_counts=True)
    spread = points[:: -(-points.size // 4096)]
    common = Rounding.of(spread, judged=spread.size)
    if common.grid or set(common.binaries) - {SINGLE}:  # on these, round values are common
        return
    # Only a value that was free to lie at each tenth of a step can show anything.
    least_step = np.maximum(
        19 * common.printing_error(np.abs(points)), 64 * TOLERANCE * abs(points)
    )
    for way in _ways(points, counts, printed=(common.digits or np.inf) <= MOST_PLACES + 1):
        free = way.step(points) > least_step
        if _too_many(way, points[free], counts[free]):
            yield way


def _ways(points: Array, counts: Array, printed: bool) -> Iterator[Way]:
    """The coarser come first, since what was rounded to them fits the finer ones too."""
    fewest = max(0, -1 - int(np.median(exponents(np.abs(points)))))
    commonest = points[counts.argsort(kind="stable")[-COMMONEST:]]
    grid = find_spacing(commonest, TOLERANCE * np.abs(commonest))
    if grid and (grid.origin or not math.log10(grid.step).is_integer()):
        yield Way(grid.name, partial(_constant, grid.step), grid.origin)
    for decimals in range(fewest + MOST_PLACES):
        name = Rounding(decimals).describe(1) or f"{decimals} decimals"
        yield Way(name, partial(_constant, 10.0**-decimals))
    for digits in range(1, MOST_PLACES):
        yield Way(f"{digits} significant digit{'s' * (digits > 1)}", partial(_last_digit, digits))
    if not printed:
        yield Way(HALF.name, lambda values: np.ldexp(1.0, np.frexp(values)[1] - HALF.bits))


def _constant(step: float, _values: Array) -> float:
    return step


def _last_digit(digits: int, values: Array) -> Array:
    return np.asarray(10.0 ** (exponents(np.abs(values)) + 1 - digits))


def _too_many(way: Way, points: Array, counts: Array) -> bool:
    """Of the values on a grid that is ten times as fine, a tenth should be on the way's."""
    finer, held = way.holds(points, 10), way.holds(points)
    # The two commonest do not count: stuck or clipped values are faults.
    piles = np.unique(way.applied(points[held]), return_inverse=True)[1]
    short = np.sort(np.bincount(piles, counts[held]))[:-2]
    others = counts[finer & ~held]
    if _is_unlikely(short.size, others.size):
        return True
    # Where nearly every point comes up, only their counts can tell. A lookup table has gaps.
    return _is_unlikely(short.sum(), others.sum()) and _has_no_gaps(way, points, counts)


def _is_unlikely(count: float, others: float) -> bool:
    """By Chernoff's bound, if each is counted with chance 1/10."""
    expected = (count + others) / 10
    return count > expected and count * (math.log(count / expected) - 1) + expected > UNLIKELY_NATS


def _has_no_gaps(way: Way, points: Array, counts: Array) -> bool:
    shares = counts.cumsum() / counts.sum()
    bulk = points[(shares > 0.1) & (shares < 0.9)]
    steps = np.count_nonzero(np.unique(way.applied(bulk)))  # 0 is never among the points
    return bool(3 * way.holds(bulk).sum() > 2 * steps)
