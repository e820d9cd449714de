"""The Markov models that a rejection may be explained by."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from randtest.samples import Array


class Chain(NamedTuple):
    name: str  # one symbol, in words
    order: int
    counts: Array  # a row for each context, whose lowest digit is the most recent symbol
    probabilities: Array | None = None  # under the uniform null, if they are not equal
    # If the symbols are parts of samples: how often each whole sample occurred.
    sample_counts: Array | None = None


def packed_bit_chains(byte_pairs: Array) -> Iterator[Chain]:
    """Chains of the bits within bytes, from the counts of each byte after each other."""
    every_byte = np.arange(256, dtype=np.uint8)
    mirrored = np.packbits(np.unpackbits(every_byte), bitorder="little")
    totals = byte_pairs.sum(axis=0)
    for first, relabel in (("high", every_byte), ("low", mirrored)):
        pairs = byte_pairs[np.ix_(relabel, relabel)]
        windows = sum(pairs.reshape(-1, 512, 1 << later).sum(axis=(0, 2)) for later in range(8))
        for order in range(1, 9):
            counts = np.reshape(windows, (-1, 1 << order, 2)).sum(axis=0)
            yield Chain(f"bit ({first} bit of each byte first)", order, counts, None, totals)
