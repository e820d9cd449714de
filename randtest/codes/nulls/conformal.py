"""Codes for `--null iid` that bet on conformal p-values, for samples of any kind.

Predicts: the next p-value, by its predictive density under a change of law, a correlation or a
Markov chain. This is Vovk's Bayes-Kelly betting, simplified to constant work for each sample.

Fair because: the p-values are independent and uniform, and nothing else is seen here. A score is
the mean of a standard normal over a p-value's cell, rounded towards 0, so by Jensen's inequality
exp(b * score - b^2 / 2) has mean at most 1 for any b chosen beforehand.

Catches: steps and drift in level or spread, correlation at many lags, and nonlinear dependence.
"""

import math
from collections.abc import Iterator
from functools import cache
from statistics import NormalDist

import numpy as np

from randtest.chunks import Chunk, Setup
from randtest.codes.nulls.chains import Chain
from randtest.codes.nulls.ranks import Ranks, RankSource
from randtest.codes.nulls.windows import Windows, histogram, most_favoured
from randtest.codes.protocol import Bettor, Clue
from randtest.evidence import dirichlet
from randtest.evidence.capital import Restarts, log2_shares, log2_sum
from randtest.evidence.figures import tell_apart
from randtest.evidence.starts import Starts
from randtest.jit import kernel
from randtest.samples import Array

# Scores are whole multiples of 1 / UNIT. BLOCK products of two add up within 32 bits.
UNIT = 128
BLOCK = 1 << 13
# Each feature is the one before with its p-value folded about the middle.
FEATURES = ("level", "spread", "shape", "shape")
LOG2_FEATURE_WEIGHTS = log2_shares([4, 2, 1, 1])
# Standard deviations of the priors on a step's size.
STEP_SCALES = 4.0 ** -np.arange(-1, 11)
LAGS = np.array([*range(1, 33), *1 << np.arange(6, 13)])
CORRELATIONS = np.outer([1, -1], 2.0 ** -(np.arange(42) / 2)).ravel()
# Bits of each p-value, and the highest order.
TABLES = ((1, 11), (2, 5), (4, 2), (8, 1))
CHEAP_CELLS = 1 << 12


@cache
def scores(bits: int, folds: int) -> Array:
    """The score of each cell of a p-value, times UNIT."""
    cells = np.arange(1 << bits)
    for _ in range(min(folds, bits)):
        cells = abs(2 * cells - cells.max()) // 2
    count, normal = int(cells.max()) + 1, NormalDist()
    density = [0.0, *(normal.pdf(normal.inv_cdf(edge / count)) for edge in range(1, count)), 0.0]
    means = -np.diff(density) * count
    return np.trunc((means - means[::-1]) / 2 * UNIT).astype(np.int16)[cells]


class Change(Bettor):
    """After a step of d at sample s, the score at sample t has a mean near d * s / t.

    It fades because the new samples join those that they are ranked among. The bets follow that
    mean, and a normal prior on d has a closed form.
    """

    def __init__(self, source: RankSource) -> None:
        self._source = source
        self._scores = np.array([scores(source.bits, f) / UNIT for f in range(len(FEATURES))])
        # Sums of score / t for each feature, then of 1 / t^2.
        self._starts = Starts(len(FEATURES) + 1, np.float64)

    def update(self, chunk: Chunk) -> None:
        ranks = self._source.of(chunk)
        sums = (self._scores * histogram(ranks.new, 1 << self._source.bits)).sum(axis=1)
        middle = (ranks.start + ranks.stop) / 2
        self._starts.add(ranks.new.size, np.append(sums / middle, ranks.new.size / middle**2))

    def log2_capital(self) -> float:
        return log2_sum(np.append(self._log2_staked(), self._starts.log2_unopened))

    def clue(self) -> Clue:
        staked = self._log2_staked()
        start, feature, _ = np.unravel_index(staked.argmax(), staked.shape)
        position, name = int(self._starts.positions[start]), FEATURES[feature]
        rose = self._starts.totals[start, feature] > 0
        change = "changed" if name == "shape" else "rose" if rose else "fell"
        return Clue(
            f"The source changed near sample {position:,}, at once or by drift: "
            f"the {name} of its distribution {change}.",
            {"change_at": position, "feature": name, "change": change},
        )

    def _log2_staked(self) -> Array:
        """By start, feature and scale."""
        scale = self._starts.positions[:, None, None] * STEP_SCALES
        gained = self._starts.totals[:, :-1, None] * scale
        risked = self._starts.totals[:, -1:, None] * scale**2
        gains = (gained**2 / (1 + risked) - np.log1p(risked)) / (2 * math.log(2))
        weights = self._starts.log2_weights[:, None] + LOG2_FEATURE_WEIGHTS
        staked: Array = gains + weights[..., None] - math.log2(STEP_SCALES.size)
        return staked


class Lags(Bettor):
    """Bets that a score is an earlier one times a correlation, from any chunk on."""

    def __init__(self, source: RankSource, feature: int, lags: Array = LAGS) -> None:
        self._source, self._feature, self._lags = source, feature, lags
        self.weight = 2 ** LOG2_FEATURE_WEIGHTS[feature]
        self._recent = np.zeros(lags.max(), np.int16)
        self._restarts = Restarts(lags.size * CORRELATIONS.size)
        self._log2_weights = log2_shares(np.repeat(lags**-1.0, CORRELATIONS.size))

    def update(self, chunk: Chunk) -> None:
        ranks, reach = self._source.of(chunk).new, self._recent.size
        series = np.empty(reach + ranks.size, np.int16)
        series[:reach] = self._recent
        sums = np.zeros(self._lags.size + 1, np.int64)
        table = scores(self._source.bits, self._feature)
        _add_products(ranks, table, np.append(0, self._lags), series, sums)
        # The earlier scores of a lag are the new ones, less a few at the end, plus a few before.
        entering, leaving = self._recent.astype(np.int64), series[-reach:].astype(np.int64)
        edges = np.cumsum((entering**2 - leaving**2)[::-1])
        squares = sums[0] + edges[self._lags - 1]
        gains = np.outer(sums[1:], CORRELATIONS) - np.outer(squares, CORRELATIONS**2 / 2)
        self._restarts.step(gains.ravel() / (UNIT**2 * math.log(2)))
        self._recent = series[-reach:].copy()

    def log2_capital(self) -> float:
        return log2_sum(np.append(self._log2_staked(), self._restarts.purse.log2_cash))

    def clue(self) -> Clue:
        row, column = divmod(int(self._log2_staked().argmax()), CORRELATIONS.size)
        lag, correlation = int(self._lags[row]), float(CORRELATIONS[column])
        what = "distances from the median" if self._feature else "ranks"
        return Clue(
            f"Correlation at lag {lag}: roughly {correlation:+.2g} between {what}.",
            {"lag": lag, "correlation": correlation, "feature": FEATURES[self._feature]},
        )

    def _log2_staked(self) -> Array:
        staked: Array = self._log2_weights + self._restarts.log2_staked
        return staked


@kernel
def _add_products(ranks: Array, table: Array, lags: Array, series: Array, sums: Array) -> None:
    """Fill the end of `series` with the ranks' scores, and sum their products at each lag."""
    reach = series.size - ranks.size
    for start in range(0, ranks.size, BLOCK):
        block = ranks[start : start + BLOCK]
        new = series[reach + start :]
        for index in range(block.size):
            new[index] = table[block[index]]
        for row in range(lags.size):
            earlier = series[reach + start - lags[row] :]
            total = np.int32(0)
            for index in range(block.size):
                total = np.int32(total + np.int32(new[index]) * np.int32(earlier[index]))
            sums[row] += total


class Markov(Bettor):
    """Learns the density of a p-value, as a histogram, for each context of earlier ones."""

    def __init__(self, source: RankSource, bits: int, order: int) -> None:
        self._source = source
        self._windows = Windows(1 << bits, order, source.bits - bits)
        self.costly = self._windows.cells > CHEAP_CELLS

    def update(self, chunk: Chunk) -> None:
        self._windows.add(self._source.of(chunk).new)

    def log2_capital(self) -> float:
        return log2_sum(self._log2_by_order())

    def clue(self) -> Clue:
        order, size = 1 + int(self._log2_by_order().argmax()), self._windows.size
        context, band, chance, overall = most_favoured(self._windows.counts(order), order)
        there, anywhere = tell_apart(chance, overall)
        return Clue(
            f"The {self._name} depends on the {order} before it: after "
            f"{', '.join(map(str, context))} comes {band} with chance {there}, "
            f"against {anywhere} overall.",
            {
                "bands": size,
                "order": order,
                "context": context,
                "symbol": band,
                "chance": chance,
                "overall": overall,
            },
        )

    def chains(self) -> Iterator[Chain]:
        for order in self._windows.orders:
            yield Chain(self._name, order, self._windows.counts(order))

    @property
    def _name(self) -> str:
        return f"rank of each sample (scaled to 0..{self._windows.size - 1})"

    def _log2_by_order(self) -> Array:
        tables = (dirichlet.Table(self._windows.counts(order)) for order in self._windows.orders)
        gains = [np.logaddexp2(table.log2_dense(), table.log2_sparse()) - 1 for table in tables]
        staked: Array = self._windows.log2_order_weights + gains
        return staked


def change(setup: Setup) -> list[Bettor]:
    return [Change(Ranks(setup.law))]


def lags(setup: Setup) -> list[Bettor]:
    return [Lags(Ranks(setup.law), feature) for feature in (0, 1)]


def markov(setup: Setup) -> list[Bettor]:
    return [Markov(Ranks(setup.law), bits, order) for bits, order in TABLES]
