"""Words: the units in which a code reads a stream, and the tape that keeps their recent past."""

import weakref
from collections import deque
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from randtest.core.samples import Array
from randtest.core.units import MIB

HISTORY_BYTES = 2 * MIB


class WordKind(NamedTuple):
    """One way to read the stream as words: the samples themselves, or groups of fair bytes."""

    bits: int
    size: int
    slack: float = 1.0  # as in SampleLaw
    of_samples: bool = False
    is_number: bool = True  # if not, just a run of bytes, which --endian leaves alone

    @property
    def name(self) -> str:
        if self.of_samples:
            return "sample"
        return "byte" if self.bits == 8 else f"{self.bits}-bit word"

    @property
    def is_binary(self) -> bool:
        return self.size == 1 << self.bits and self.slack == 1


BYTES = WordKind(8, 256)
WORDS_16, WORDS_32 = WordKind(16, 1 << 16), WordKind(32, 1 << 32)
EIGHT_BYTES = WordKind(64, 1 << 64, is_number=False)


@dataclass(frozen=True)
class Words:
    """A chunk's words after the recent past: all of it, or HISTORY_BYTES; less in a fold.

    Only values[fresh:] may be bet on: a word that began in an earlier chunk counts as past.
    The array never changes, but it is large, so copy what you keep for long.
    """

    values: Array
    fresh: int
    first: int  # the index in the stream of values[0]

    @property
    def new(self) -> Array:
        return self.values[self.fresh :]

    @property
    def start(self) -> int:
        return self.first + self.fresh

    @property
    def stop(self) -> int:
        return self.first + self.values.size

    def opening(self, share: float) -> "Words":
        """With only the first `share` of the new words."""
        stop = self.fresh + int(share * (self.values.size - self.fresh))
        return Words(self.values[:stop], self.fresh, self.first)

    def with_earlier(self, count: int) -> "Words":
        """With `count` times as many of the past words taken as new too."""
        fresh = self.fresh - count * (self.values.size - self.fresh)
        assert fresh >= 0
        return Words(self.values, fresh, self.first)


class Tape:
    """A contiguous, bounded buffer of the recent past and the chunk being filled."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self._buffer = np.empty(0, dtype)
        self._first = self._fresh = self._end = 0
        self._spare: deque[Array] = deque(maxlen=1)

    @property
    def pending(self) -> int:
        return self._end - self._fresh

    def append(self, values: Array) -> None:
        if self._end + values.size > self._buffer.size:
            self._make_room(values.size)
        self._buffer[self._end : self._end + values.size] = values
        self._end += values.size

    def cut(self) -> Words:
        """End the chunk here."""
        oldest = self._oldest_needed()
        words = Words(self._buffer[oldest : self._end], self._fresh - oldest, self._first + oldest)
        self._fresh = self._end
        return words

    def _oldest_needed(self) -> int:
        # A multiple of 64 keeps every word aligned.
        return max(0, self._fresh - HISTORY_BYTES // self._buffer.itemsize) // 64 * 64

    def _make_room(self, count: int) -> None:
        oldest = self._oldest_needed()
        kept = self._buffer[oldest : self._end]
        # Codes that run behind still read the old buffer. Once none does, its memory is used again.
        memory = self._spare.pop() if self._spare else np.empty(0, kept.dtype)
        if memory.size < 2 * (kept.size + count):
            memory = np.empty(3 * (kept.size + count), kept.dtype)
        self._buffer = np.frombuffer(memory.data, kept.dtype)
        if memory.nbytes > HISTORY_BYTES:
            weakref.finalize(self._buffer, self._spare.append, memory)
        self._buffer[: kept.size] = kept
        self._first += oldest
        self._fresh -= oldest
        self._end -= oldest
