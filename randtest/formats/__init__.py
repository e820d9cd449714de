"""Decodes input, block by block, into samples."""

from collections.abc import Iterator

import numpy as np

from randtest.blocks import as_block
from randtest.options import Options
from randtest.samples import Batch, SampleLaw


class Decoder:
    def __init__(self, options: Options) -> None:
        self.format = "raw"  # as understood so far
        self.notes: list[str] = []  # for the report
        self.head = b""  # the input's first bytes, for the diagnosis
        self._position = 0

    def feed(self, block: object) -> Iterator[Batch]:
        """Yields all samples before a fault in the input, then raises InputError."""
        values = np.frombuffer(np.ascontiguousarray(as_block(block)), np.uint8)
        start = self._position
        self._position += values.size
        yield Batch(values, SampleLaw(), lambda count: start + count)

    def finish(self, cut: bool) -> Iterator[Batch]:
        """The input has ended; or was `cut` by a limit, perhaps in the middle of a value."""
        yield from ()
