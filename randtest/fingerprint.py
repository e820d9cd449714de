"""Identifies a stream, so that no data is pooled twice."""

import hashlib
import math

from randtest.samples import Array, SampleLaw


class Fingerprint:
    """A hash of the first 256 bits' worth of samples: the same however far the stream is read."""

    def __init__(self, law: SampleLaw) -> None:
        self._hash = hashlib.sha256()
        self._wanted = math.ceil(256 / law.bits)

    def update(self, values: Array) -> None:
        head = values[: self._wanted]
        self._wanted -= head.size
        self._hash.update(head.tobytes())

    def __str__(self) -> str:
        return self._hash.hexdigest()[:32]
