"""Sums of chances that stay exact however long they grow.

A large float rounds each small term, and rounds like terms alike. A bet would take that drift of
its price for evidence.
"""

import numpy as np
from numpy.typing import ArrayLike

from randtest.core.samples import Array


class Totals:
    """Kahan's summation: what one addition rounds away is added with the next."""

    def __init__(self, *shape: int) -> None:
        self.values: Array = np.zeros(shape)
        self._lost: Array = np.zeros(shape)

    def add(self, terms: ArrayLike) -> None:
        owed = self._lost + np.asarray(terms)
        before, self.values = self.values, self.values + owed
        self._lost = owed - (self.values - before)
