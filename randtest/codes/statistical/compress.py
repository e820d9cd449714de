"""General-purpose compressors.

Predicts: whatever the compressor does; each piece of the stream is compressed on its own.
Fair because: complete frames of n-byte inputs decode uniquely and none is a prefix of another, so
by Kraft's inequality 2^(8n - frame bits) has mean at most 1. Only a format's magic number, the same
for every input, goes uncounted.
Catches: text, file structure, long repeats and gross bias.
"""

import bz2
import lzma
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import brotli
import lz4.frame
import numpy as np
import zstandard

from randtest.chunks import Chunk, Setup
from randtest.codes.protocol import Bettor, Clue
from randtest.codes.thinning import Thinning
from randtest.evidence.capital import Restarts
from randtest.units import KIB, MIB, format_size


@dataclass(frozen=True)
class Compressor:
    name: str
    compress: Callable[[memoryview], bytes]
    magic: bytes
    stretch: int  # bytes that it sees whole, before thinning
    floor: float  # the share that it sees for ever

    def bits_saved(self, data: memoryview) -> int:
        frame = self.compress(data)
        if not frame.startswith(self.magic):
            raise ArithmeticError(f"a {self.name} frame lacks its magic number")
        return 8 * (len(data) - len(frame) + len(self.magic))

    def build(self, setup: Setup) -> list[Bettor]:
        return [CompressorBet(self, Thinning(setup, self.stretch, self.floor, piece=32 * KIB))]


def _zstd(level: int) -> Callable[[memoryview], bytes]:
    return lambda data: zstandard.ZstdCompressor(level, write_content_size=False).compress(data)


def _brotli(quality: int) -> Callable[[memoryview], bytes]:
    return lambda data: brotli.compress(bytes(data), quality=quality, lgwin=18)


def _lz4(level: int) -> Callable[[memoryview], bytes]:
    return lambda data: lz4.frame.compress(data, compression_level=level, store_size=False)


def _xz(data: memoryview) -> bytes:
    # The preset's own dictionary takes longer to clear than a piece takes to compress.
    filters = [{"id": lzma.FILTER_LZMA2, "dict_size": max(4 * KIB, len(data))}]
    return lzma.compress(data, check=lzma.CHECK_NONE, filters=filters)


_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_LZ4_MAGIC = b"\x04\x22\x4d\x18"
FAST = (
    Compressor("zstd", _zstd(3), _ZSTD_MAGIC, 64 * MIB, 2**-3),
    Compressor("lz4", _lz4(0), _LZ4_MAGIC, 16 * MIB, 2**-5),
    Compressor("brotli", _brotli(1), b"", 8 * MIB, 2**-6),
)
SLOW = (
    Compressor("zstd-19", _zstd(19), _ZSTD_MAGIC, 128 * KIB, 2**-13),
    Compressor("lz4-hc", _lz4(9), _LZ4_MAGIC, 128 * KIB, 2**-13),
    Compressor("brotli-9", _brotli(9), b"", 128 * KIB, 2**-13),
    Compressor("zlib", lambda data: zlib.compress(data, wbits=-15), b"", 256 * KIB, 2**-12),
    Compressor("bzip2", bz2.compress, b"BZh9", 128 * KIB, 2**-14),
    Compressor("xz", _xz, b"\xfd7zXZ\x00", 64 * KIB, 2**-14),
)


class CompressorBet(Bettor):
    """Stakes half of its capital on each piece, since a random piece loses almost all the stake."""

    def __init__(self, compressor: Compressor, thinning: Thinning) -> None:
        self._compressor = compressor
        self._thinning = thinning
        self._restarts = Restarts()
        self._winning = False
        self._best = (0, 0, 0)  # bits saved, offset, length

    def update(self, chunk: Chunk) -> None:
        data = chunk.bytes.new
        if length := self._thinning.take(data.size, self._winning):
            saved = self._compressor.bits_saved(data[:length].data)
            self._restarts.step(np.logaddexp2(saved, 0) - 1)
            self._winning = saved > 0
            self._best = max(self._best, (saved, chunk.bytes.start, length))

    def log2_capital(self) -> float:
        return self._restarts.log2_capital

    def clue(self) -> Clue:
        saved, offset, length = self._best
        return Clue(
            f"{self._compressor.name} shrinks the {format_size(length)} at offset {offset:,} "
            f"by {saved / 8 / max(1, length):.2%}.",
            {"offset": offset, "length": length, "bytes_saved": saved // 8},
        )
