"""Bets on predictions that each come true with chance at most p under the null.

Staking a share g of the capital pays 1 - g + g/p on a hit and 1 - g on a miss. The mean of that is
at most 1, so the mixture over a fixed grid of shares is a supermartingale.
"""

from functools import lru_cache

import numpy as np

from randtest.core.samples import Array
from randtest.evidence.capital import log2_shares, log2_sum

# Half of the weight expects a prediction that never fails.
SHARES = np.array([1 - 2.0**-12, 15 / 16, 3 / 4, *2.0 ** -np.arange(1, 21)])
_LOG2_WEIGHTS = log2_shares([SHARES.size - 1] + [1] * (SHARES.size - 1))
_LOG2_ON_MISS = np.log1p(-SHARES) / np.log(2)


@lru_cache(256)
def _log2_on_hit(chance: float) -> Array:
    return np.asarray(np.log1p(SHARES * (1 / chance - 1)) / np.log(2))


def log2_hit_gains(hits: int, trials: int, chance: float) -> Array:
    """What each share in SHARES has gained."""
    gains: Array = hits * _log2_on_hit(chance) + (trials - hits) * _LOG2_ON_MISS
    return gains


def log2_hit_capital(hits: int, trials: int, chance: float) -> float:
    return log2_sum(_LOG2_WEIGHTS + log2_hit_gains(hits, trials, chance))
