"""Floats that are 1.0: rounding may give them, but a generator of [0,1) must not."""

from dataclasses import replace

import numpy as np

from randtest.core.samples import Batch


class Ones:
    def __init__(self, as_issued: bool) -> None:
        self._as_issued = as_issued
        self._count = 0
        self.refuted = False

    @property
    def notes(self) -> list[str]:
        if not self._count:
            return []
        return [
            f"{self._count:,} of the floats {'is' if self._count == 1 else 'are'} 1.0, which is "
            "allowed as rounding. If the source must stay below 1, --as-issued makes that a fault."
        ]

    def screen(self, batch: Batch) -> Batch:
        if not self._as_issued or batch.floats is None:
            return batch
        if self.refuted:
            return batch.before(0)
        if not (ones := np.flatnonzero(batch.floats == 1)).size:
            return batch
        self.refuted, first = True, int(ones[0])
        place = str(batch.place(first)).capitalize()
        return replace(batch.before(first), refutation=f"{place}: 1.0 is not in [0,1).")

    def count(self, tested: Batch) -> None:
        if tested.floats is not None:
            self._count += int(np.count_nonzero(tested.floats[: tested.values.size] == 1))
