"""Views: maps from disjoint pieces of a chunk to symbols whose null law is known exactly."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

import numpy as np

from randtest.chunks import BYTES, Chunk, Setup, WordKind
from randtest.samples import Array


class View(ABC):
    """Under the null its symbols are independent of each other and of all earlier chunks."""

    bits: int  # symbols are in range(2^bits)

    @property
    @abstractmethod
    def name(self) -> str:
        """One symbol, in words."""

    @abstractmethod
    def available(self, chunk: Chunk) -> int:
        """How many symbols the chunk's new data holds."""

    @abstractmethod
    def symbols(self, chunk: Chunk, count: int) -> Array:
        """The first `count` of them, as a contiguous array of uint8."""

    @property
    def probabilities(self) -> Array | None:
        """None if the symbols are equally likely."""
        return None

    def name_of(self, symbol: int) -> str:
        if self.bits == 8:
            return f"{symbol} (0x{symbol:02X})"
        return format(symbol, f"0{self.bits}b")


@dataclass(frozen=True)
class Field(View):
    """The low or top few bits of each word."""

    kind: WordKind = BYTES
    end: Literal["low", "top"] = "low"
    bits: int = 8

    @property
    def name(self) -> str:
        if self.bits == self.kind.bits:
            return self.kind.name
        part = "bit" if self.bits == 1 else "byte" if self.bits == 8 else f"{self.bits} bits"
        return f"{self.end} {part} of each {self.kind.name}"

    def available(self, chunk: Chunk) -> int:
        return chunk.words(self.kind).new.size

    def symbols(self, chunk: Chunk, count: int) -> Array:
        words = chunk.words(self.kind).new[:count]
        if self.end == "top":
            words = words >> (self.kind.bits - self.bits)
        low_bytes: Array = words.astype(np.uint8, copy=False)
        return low_bytes if self.bits == 8 else low_bytes & ((1 << self.bits) - 1)


def wide_kinds(setup: Setup) -> list[WordKind]:
    """The words whose low and top bits deserve views of their own."""
    binary = [kind for kind in setup.word_kinds if kind.is_binary and kind.bits > 8]
    return binary[-2:]  # 16-bit words only if they are known to be the generator's
