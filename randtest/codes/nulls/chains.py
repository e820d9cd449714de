"""The Markov models that a rejection may be explained by."""

from collections.abc import Iterator
from typing import NamedTuple

from randtest.chunks import Setup
from randtest.codes.statistical.markov import BytesAndBits
from randtest.codes.statistical.views import Field
from randtest.codes.thinning import Thinning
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
    counter, totals = BytesAndBits(Field(), Thinning(Setup(), 0)), byte_pairs.sum(axis=0)
    for chain in counter.chains(byte_pairs.ravel()):
        if chain.order and chain.counts.shape[1] == 2:
            yield Chain(chain.name, chain.order, chain.counts, None, totals)
