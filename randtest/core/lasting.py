"""Memory that is written once, so that whoever is handed a part may keep it without a copy."""

import weakref
from collections import deque

import numpy as np

from randtest.core.samples import Array


class Lasting(np.ndarray):
    """Bytes that never change once they have been handed out."""


class Recycler:
    """Fresh memory has to be paged in, so it is used again once no view of it is left."""

    def __init__(self, kept: int) -> None:
        self._spare: deque[Array] = deque(maxlen=kept)

    def take(self, size: int) -> Lasting:
        """At least so many bytes."""
        memory = self._spare.pop() if self._spare else None
        if memory is None or memory.size < size:
            memory = np.empty(size, np.uint8)
        lasting = Lasting(memory.shape, np.uint8, memory.data)
        weakref.finalize(lasting, self._spare.append, memory)
        return lasting


def lasting_owner(values: Array) -> Lasting | None:
    """Not even `bytes` will do: an unpickled array is a view of them that can be written."""
    owner: object = values
    while not isinstance(owner, Lasting | None):
        owner = owner.obj if isinstance(owner, memoryview) else getattr(owner, "base", None)
    return owner
