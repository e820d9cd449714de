"""Finds the most biased xor of any two bits of a record and any bits of the record's class.

Records are gathered by class. Each full bucket is transposed, so that one population count compares
two bits in 64 records. A Walsh transform over the classes then tries every xor of the class's bits.
"""

import numpy as np

from randtest.core.jit import kernel, popcount
from randtest.core.samples import Array

_LAYERS = 8
BUCKET = 64 * _LAYERS
_ROW_STEP = 32  # rows of pairs are padded to whole vectors
_TILE = 128  # divides the number of pairs, if the bits are a multiple of the row step


@kernel
def _transpose(bucket: Array, planes: Array) -> None:
    """planes[k, b] gets bit b of every eighth record, from the k-th on. Spoils the bucket."""
    width = bucket.size // 64
    for distance in (32, 16, 8, 4, 2, 1):
        shift = np.uint64(distance)
        mask = ~np.uint64(0) // ((np.uint64(1) << shift) + np.uint64(1))
        run = distance * width
        for start in range(0, bucket.size, 2 * run):
            low, high = bucket[start : start + run], bucket[start + run : start + 2 * run]
            for i in range(run):
                swapped = (low[i] >> shift ^ high[i]) & mask
                high[i] ^= swapped
                low[i] ^= swapped << shift
    parts = width // _LAYERS
    for layer in range(_LAYERS):
        for part in range(parts):
            row, column = planes[layer, 64 * part :], bucket[layer * parts + part :]
            for bit in range(64):
                row[bit] = column[np.uint64(bit * width)]


@kernel
def _count_pairs(planes: Array, starts: Array, excess: Array) -> None:
    for one in range(starts.size - 1):
        row = excess[starts[one] : starts[one + 1]]
        p0, p1, p2, p3 = planes[0, one], planes[1, one], planes[2, one], planes[3, one]
        p4, p5, p6, p7 = planes[4, one], planes[5, one], planes[6, one], planes[7, one]
        for two in range(row.size):
            row[two] += (
                popcount(p0 ^ planes[0, two])
                + popcount(p1 ^ planes[1, two])
                + popcount(p2 ^ planes[2, two])
                + popcount(p3 ^ planes[3, two])
                + popcount(p4 ^ planes[4, two])
                + popcount(p5 ^ planes[5, two])
                + popcount(p6 ^ planes[6, two])
                + popcount(p7 ^ planes[7, two])
                - BUCKET // 2
            )


@kernel
def _gather(
    records: Array, classes: Array, buckets: Array, filled: Array, starts: Array, excess: Array
) -> int:
    parts = records.shape[1]
    # Aligned to a cache line, since a vector that straddles two takes twice as long to load.
    room = np.empty(BUCKET * parts + 8, np.uint64)
    skipped = -np.int64(room.ctypes.data) % 64 // 8
    planes = room[skipped : skipped + BUCKET * parts].reshape(_LAYERS, 64 * parts)
    counted = 0
    for i in range(classes.size):
        home = classes[i]
        for part in range(parts):
            buckets[home, np.uint64(filled[home] * parts + part)] = records[i, part]
        filled[home] += 1
        if filled[home] == BUCKET:
            _transpose(buckets[home], planes)
            _count_pairs(planes, starts, excess[home])
            filled[home] = 0
            counted += BUCKET
    return counted


@kernel
def _peaks(excess: Array, wanted: Array, peaks: Array) -> None:
    """For each tile of pairs: its largest Walsh coefficient, and that one's mask and pair."""
    classes = len(excess)
    tile = np.empty(classes * _TILE, np.int32)
    for index in range(len(peaks)):
        first = index * _TILE
        for home in range(classes):
            for i in range(_TILE):
                pair = np.uint64(first + i)
                tile[np.uint64(home * _TILE + i)] = excess[home, pair] * wanted[pair]
        run = _TILE
        while run < tile.size:
            for start in range(0, tile.size, 2 * run):
                for i in range(run):
                    low, high = np.uint64(start + i), np.uint64(start + run + i)
                    tile[low], tile[high] = tile[low] + tile[high], tile[low] - tile[high]
            run *= 2
        largest = np.int32(0)
        for i in range(tile.size):
            largest = max(largest, np.int32(abs(tile[i])))
        if 8 * largest > 7 * np.abs(peaks[:, 0]).max():
            at = np.abs(tile).argmax()
            peaks[index, 0], peaks[index, 1], peaks[index, 2] = (
                tile[at],
                at // _TILE,
                first + at % _TILE,
            )


class PairCounts:
    """For each class and each pair of the first `bits` bits, the excess of records that differ."""

    def __init__(self, bits: int, class_bits: int) -> None:
        lengths = (np.arange(bits) // _ROW_STEP + 1) * _ROW_STEP
        self._starts = np.concatenate([[0], lengths.cumsum()])
        self._ones = np.repeat(np.arange(bits), lengths)
        self._twos = np.arange(self._ones.size) - self._starts[self._ones]
        # Only a gross bias overflows, and it then still stands out.
        self._excess = np.zeros((1 << class_bits, self._ones.size), np.int16)
        self._buckets = np.empty((1 << class_bits, BUCKET * -(-bits // 64)), np.uint64)
        self._filled = np.zeros(1 << class_bits, np.int64)
        self.counted = 0

    def add(self, records: Array, classes: Array) -> None:
        """A record is a row of 64-bit words, low bit first."""
        self.counted += _gather(
            records, classes, self._buckets, self._filled, self._starts, self._excess
        )

    def most_biased(self, class_bits: Array, count: int) -> list[tuple[int, int, int, float]]:
        """Two bits, not both in `class_bits`; a mask of the class; and their xor's z-score."""
        trivial = np.isin(self._ones, class_bits) & np.isin(self._twos, class_bits)
        wanted = ((self._twos < self._ones) & ~trivial).astype(np.int16)
        peaks = np.zeros((wanted.size // _TILE, 3), np.int64)
        _peaks(self._excess, wanted, peaks)
        best = peaks[np.argsort(-np.abs(peaks[:, 0]), kind="stable")[:count]].tolist()
        return [
            (int(self._ones[pair]), int(self._twos[pair]), mask, 2 * peak / self.counted**0.5)
            for peak, mask, pair in best
            if peak
        ]
