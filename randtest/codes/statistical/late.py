"""Markov mixtures that start afresh, block after block.

Predicts: each symbol from the counts of the current block alone, for blocks of several lengths.
Fair because: a block's score has mean at most 1, and while a block is open its stake counts as 0.
Catches: a fault that begins late or comes and goes, which the totals of a long stream would dilute.
"""

import math

from randtest.chunks import Chunk, Setup
from randtest.codes.protocol import Bettor, Clue
from randtest.codes.statistical.markov import ChainCounter, Markov
from randtest.codes.statistical.views import Field
from randtest.codes.thinning import Thinning
from randtest.evidence.capital import Restarts, log2_mean
from randtest.units import MIB


class Blocks:
    """Consecutive blocks of a fixed number of chunks."""

    def __init__(self, counter: ChainCounter, chunks: int) -> None:
        self._counter = counter
        self._chunks = chunks
        self._restarts = Restarts()
        self._opening_tally = counter.tally().copy()
        self._opening_offset = self._chunks_in = 0
        self.best = (-math.inf, 0, 0, self._opening_tally)  # score, start, stop, tally

    def advance(self, chunk: Chunk) -> None:
        self._chunks_in += 1
        if self._chunks_in < self._chunks and not chunk.last:
            return
        tally = self._counter.tally() - self._opening_tally
        score = self._counter.score(tally)
        self._restarts.step(score)
        if score > self.best[0]:
            self.best = (score, self._opening_offset, chunk.bytes.stop, tally)
        self._opening_tally = self._counter.tally().copy()
        self._opening_offset, self._chunks_in = chunk.bytes.stop, 0

    def log2_capital(self) -> float:
        return self._restarts.purse.log2_cash if self._chunks_in else self._restarts.log2_capital


class Late(Bettor):
    def __init__(self, counter: ChainCounter, block_chunks: tuple[int, ...]) -> None:
        self._counter = counter
        self._levels = [Blocks(counter, chunks) for chunks in block_chunks]

    def update(self, chunk: Chunk) -> None:
        self._counter.update(chunk)
        for level in self._levels:
            level.advance(chunk)

    def log2_capital(self) -> float:
        return log2_mean([level.log2_capital() for level in self._levels])

    def clue(self) -> Clue:
        _, start, stop, tally = max((level.best for level in self._levels), key=lambda b: b[0])
        summary, details = self._counter.explain(tally)
        return Clue(
            f"{summary} Seen from offset {start:,} to {stop:,}.",
            {**details, "offset": start, "length": stop - start},
        )


def build(setup: Setup) -> list[Bettor]:
    counter = Markov(Field(), Thinning(setup, 8 * MIB, floor=1 / 32, piece=1))
    return [Late(counter, (8, 32, 128))]
