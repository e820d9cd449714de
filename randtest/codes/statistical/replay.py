"""Replayed stretches and long periods, in bounded memory.

Predicts: after 8 bytes that start with an anchor byte, the 8 bytes that followed them last time.
Anchors depend on content alone, so a copy has the same ones at any alignment. Each further table
keeps one in 64 of them, and so remembers that much longer.
Fair because: the guess is made from earlier bytes, one for each table, and no two guesses overlap.
Catches: replayed buffers, reseeding with an old seed, and a generator that has come full circle.
"""

from dataclasses import dataclass

import numpy as np

from randtest.chunks import BYTES, Chunk, Setup, WordKind, Words
from randtest.codes.protocol import Bettor, Clue
from randtest.evidence.capital import Restarts
from randtest.evidence.hits import SHARES, log2_hit_gains
from randtest.jit import kernel
from randtest.samples import Array
from randtest.units import format_size

ANCHOR = 0xA7  # any byte serves
SPAN = 8
SIEVE_BITS = 6


@kernel
def _guess(
    data: Array, anchors: Array, span: int, first: int, tables: Array, ends: Array, echoes: Array
) -> tuple[int, int]:
    """Hits and trials. `echoes` receives the offset of each hit, and of what it repeats.

    Table t is tables[ends[t]:ends[t + 1]]: a power of two of slots, each holding the bytes that
    followed and their offset.
    """
    hits = trials = free = 0
    for anchor in anchors:
        if anchor < free:
            continue
        free = anchor + span
        key = sequel = np.uint64(0)
        piece = data[anchor : anchor + 2 * span]
        for index in range(span):
            key = key << np.uint64(8) | np.uint64(piece[index])
            sequel = sequel << np.uint64(8) | np.uint64(piece[span + index])
        key *= np.uint64(0x9E3779B97F4A7C15)
        key = (key ^ key >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
        source = 0
        for table in range(ends.size - 1):
            slot = ends[table] + (
                np.int64(key >> np.uint64(16)) & ends[table + 1] - ends[table] - 1
            )
            if not source and tables[slot, 0] == sequel:
                source = int(np.int64(tables[slot, 1]))
            tables[slot, 0], tables[slot, 1] = sequel, first + free
            if key >> np.uint64(64 - SIEVE_BITS * (table + 1)):
                break
        if source:
            echoes[hits, 0], echoes[hits, 1] = first + anchor, source - span
            hits += 1
        trials += 1
    return hits, trials


@dataclass(frozen=True)
class Echo:
    offset: int
    source: int
    length: int


class Replay(Bettor):
    def __init__(
        self,
        slots: tuple[int, ...],
        anchor: int = ANCHOR,
        kind: WordKind = BYTES,
        span: int = SPAN,
    ) -> None:
        self._anchor = anchor
        self._kind = kind
        self._span = span
        self._chance = len(slots) / kind.size**span
        self._ends = np.cumsum([0, *slots])
        self._tables = np.zeros((sum(slots), 2), np.uint64)
        self._restarts = Restarts(SHARES.size)
        self.hits = self.trials = 0
        self._echo: Echo | None = None

    def update(self, chunk: Chunk) -> None:
        data, span = chunk.words(self._kind), self._span
        start = max(0, data.fresh - span)  # the key may be past; its sequel must be new
        stop = max(start, data.values.size - 2 * span + 1)
        anchors = start + np.flatnonzero(data.values[start:stop] == self._anchor)
        if not anchors.size:
            return
        echoes = np.empty((anchors.size, 2), np.int64)
        hits, trials = _guess(
            data.values, anchors, span, data.first, self._tables, self._ends, echoes
        )
        self._restarts.step(log2_hit_gains(hits, trials, self._chance))
        self.hits += hits
        self.trials += trials
        if hits:
            self._note(data, echoes[:hits])

    def log2_capital(self) -> float:
        return self._restarts.log2_capital

    def clue(self) -> Clue | None:
        if (echo := self._echo) is None:
            return None
        distance = echo.offset - echo.source
        return Clue(
            f"At least {format_size(echo.length)} from offset {echo.offset:,} repeat those from "
            f"offset {echo.source:,}: a replayed stretch, or a period of {distance:,} bytes.",
            {
                "offset": echo.offset,
                "first_offset": echo.source,
                "distance": distance,
                "length": echo.length,
            },
        )

    def _note(self, data: Words, echoes: Array) -> None:
        offset, source = map(int, echoes[0])
        distance = offset - source
        end = int(echoes[echoes[:, 0] - echoes[:, 1] == distance, 0][-1]) + 2 * self._span
        # While the original is still on the tape, the copy's first byte can be found exactly.
        if (reach := source - data.first) > 0:
            copy = data.values[distance : distance + reach]
            differing = np.flatnonzero(copy != data.values[:reach])
            offset -= reach - (int(differing[-1]) + 1 if differing.size else 0)
        if self._echo and self._echo.offset - self._echo.source == distance:
            offset = min(offset, self._echo.offset)
        if not self._echo or end - offset > self._echo.length:
            self._echo = Echo(offset, offset - distance, end - offset)


def build(setup: Setup) -> list[Bettor]:
    if setup.options.effort == "quick":
        return [Replay((1 << 16, 1 << 16, 1 << 14, 1 << 14))]
    return [Replay((1 << 20, 1 << 18, 1 << 16, 1 << 16))]
