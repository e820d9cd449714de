"""A finite list of values, each with its weight."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from randtest.core.samples import Array, SampleLaw
from randtest.laws.ladder import Ladder

# A sound sampler compares one uniform number, perhaps of 32 bits, with the summed weights.
GRAIN = 2.0**-30


class Weighted(Ladder):
    """A sample is the place of its value in the list, which is also its cell."""

    discrete = True

    def __init__(
        self,
        weights: Array,
        names: Sequence[str],
        values: Array | None,
        even: SampleLaw | None = None,
    ) -> None:
        summed = np.append(0, np.cumsum(weights / weights.max()))
        self.below, self.values, self._names = summed / summed[-1], values, names
        self.even = even
        self.rarest = float(weights.argmin())
        self._slack = np.full((2, self.below.size), GRAIN)
        self._slack[:, [0, -1]] = 0

    @classmethod
    def of_range(cls, law: SampleLaw) -> Self:
        names = [law.name_of(value) for value in range(law.size)]
        values = None if law.alphabet or law.labels else float(law.low) + np.arange(law.size)
        return cls(np.ones(law.size), names, values, law)

    def cells_of(self, samples: Array) -> Array:
        return samples.astype(np.uint32)

    def slack(self, samples: Array) -> Array:
        return self._slack

    def name(self, start: int, stop: int) -> str:
        first, last = self._names[start], self._names[stop - 1]
        return first if stop == start + 1 else f"{first} to {last}"
