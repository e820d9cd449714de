"""Replayed stretches and long periods, in bounded memory.

Predicts: after 8 bytes that start with an anchor byte, the 8 bytes that followed them last time.
Anchors depend on content alone, so a copy has the same ones at any alignment. Each further table
keeps one in 64 of them, and so remembers that much longer.
Fair because: the guess is made from earlier bytes, one for each table, and no two guesses overlap.
Catches: replayed buffers, reseeding with an old seed, and a generator that has come full circle.
"""

from dataclasses import dataclass

import numpy as np

from randtest.codes.protocol import Bettor
from randtest.core.jit import kernel, popcount, prefetch
from randtest.core.result import Finding, Offset
from randtest.core.samples import Array
from randtest.core.units import format_size
from randtest.evidence.capital import Restarts
from randtest.evidence.hits import SHARES, log2_hit_gains
from randtest.stream.chunks import Chunk, Setup
from randtest.stream.words import BYTES, WordKind, Words

ANCHOR = 0xA7  # any byte serves
SPAN = 8
AHEAD = 32
SIEVE_BITS = 6
LONGEST_OUTPUT = 128  # bytes that a generator might make of one state
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@kernel
def _mark(words: Array, anchor: int, marks: Array) -> None:
    """One bit for each byte of the words: whether it is the anchor byte."""
    pattern, low = np.uint64(anchor) * np.uint64(0x0101010101010101), np.uint64(0x7F7F7F7F7F7F7F7F)
    for index in range(words.size):
        word = words[index] ^ pattern
        zero_bytes = ~((word & low) + low | word | low) >> np.uint64(7)
        marks[index] = zero_bytes * np.uint64(0x0102040810204080) >> np.uint64(56)


@kernel
def _find_anchors(marks: Array, places: int, span: int, anchors: Array) -> int:
    """The positions of the set bits, but for those within `span` after the last one taken."""
    found = free = 0
    for block in range(marks.size):
        bits = marks[block]
        while bits:
            below = bits - np.uint64(1)
            anchor = 64 * block + popcount(below & ~bits)
            bits &= below
            if free <= anchor < places:
                anchors[found] = anchor
                found, free = found + 1, anchor + span
    return found


@kernel
def _guess(
    spans: Array, anchors: Array, span: int, first: int, tables: Array, ends: Array, sources: Array
) -> None:
    """For each anchor, the offset at which its key had the same sequel, or -1.

    Table t is tables[ends[t]:ends[t + 1]], a power of two of slots: a sequel, and its offset + 1.
    """
    keys = sources.view(np.uint64)  # each is used before its source replaces it
    for index in range(keys.size):
        key = np.uint64(spans[anchors[index]]) * _GOLDEN
        keys[index] = (key ^ key >> np.uint64(32)) * _GOLDEN
    for index in range(keys.size):
        coming = keys[min(index + AHEAD, keys.size - 1)]
        prefetch(tables, 2 * (np.int64(coming >> np.uint64(16)) & ends[1] - 1))
        key, sequel, source = keys[index], np.uint64(spans[anchors[index] + span]), np.uint64(0)
        for table in range(ends.size - 1):
            last_slot = ends[table + 1] - ends[table] - 1
            slot = ends[table] + (np.int64(key >> np.uint64(16)) & last_slot)
            if tables[slot, 0] == sequel:
                source = max(source, tables[slot, 1])
            tables[slot, 0], tables[slot, 1] = sequel, first + anchors[index] + 1
            if key >> np.uint64(64 - SIEVE_BITS * (table + 1)):
                break
        sources[index] = np.int64(source) - 1


@dataclass(frozen=True)
class Echo:
    offset: int
    source: int
    length: int
    ended: bool  # whether the bytes after it were seen to differ

    @property
    def cause(self) -> str:
        """Nothing, where too little of it has been seen to tell."""
        if self.length > LONGEST_OUTPUT:
            period = f", or a period of {self.offset - self.source:,} bytes"
            return f": a replayed stretch{period * (not self.ended)}"
        collision = ", and then part from them, as when a small state or seed comes up twice"
        return collision * self.ended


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
        places = data.values.size - 2 * span + 1 - start
        if places <= 0:
            return
        anchors = self._anchors(data.values[start:], places)
        spans = np.ndarray(places + span, f"u{span}", data.values, start, strides=(1,))
        sources = np.empty_like(anchors)
        _guess(spans, anchors, span, data.first + start, self._tables, self._ends, sources)
        echoed = np.flatnonzero(sources >= 0)
        self._restarts.step(log2_hit_gains(echoed.size, anchors.size, self._chance))
        self.hits += echoed.size
        self.trials += anchors.size
        if echoed.size:
            self._note(data, data.first + start + anchors[echoed], sources[echoed])

    def log2_capital(self) -> float:
        return self._restarts.log2_capital

    def finding(self) -> Finding | None:
        if (echo := self._echo) is None:
            return None
        return Finding.at(
            f"At least {format_size(echo.length)} from offset ",
            Offset(echo.offset),
            " repeat those from offset ",
            Offset(echo.source, "first_offset"),
            f"{echo.cause}.",
            distance=echo.offset - echo.source,
            length=echo.length,
        )

    def _anchors(self, data: Array, places: int) -> Array:
        length = -(-places // 8) * 8
        padded = data[:length] if length <= data.size else np.pad(data, (0, length - data.size))
        marks = np.zeros(-(-places // 64), np.uint64)
        _mark(padded.view(np.uint64), self._anchor, marks.view(np.uint8))
        anchors = np.empty(places // self._span + 1, np.int64)
        return anchors[: _find_anchors(marks, places, self._span, anchors)]

    def _note(self, data: Words, offsets: Array, sources: Array) -> None:
        offset, source = int(offsets[0]), int(sources[0])
        distance = offset - source
        end = int(offsets[offsets - sources == distance][-1]) + 2 * self._span
        ended = False
        # While the original is still on the tape, the copy's ends can be found exactly.
        if (reach := source - data.first) >= 0:
            differs = data.values[distance:] != data.values[:-distance]
            offset -= _until(differs[:reach][::-1])
            end = source + distance + _until(differs[reach:])
            ended = end < data.stop
        if (last := self._echo) and last.offset - last.source == distance and not last.ended:
            offset = min(offset, last.offset)
        if not last or end - offset >= last.length:
            self._echo = Echo(offset, offset - distance, end - offset, ended)


def _until(flags: Array) -> int:
    """How many come before the first that is set."""
    return int(flags.argmax()) if flags.any() else flags.size


def build_small(setup: Setup) -> list[Bettor]:
    return [Replay((1 << 14, 1 << 14, 1 << 12))]


def build(setup: Setup) -> list[Bettor]:
    if setup.effort == "quick":
        return [Replay((1 << 16, 1 << 16, 1 << 14, 1 << 14))]
    return [Replay((1 << 20, 1 << 18, 1 << 16, 1 << 16))]
