"""Keeps the bytes around each zero byte of the stream, which is called a marker.

The scan jumps a whole excerpt from each marker, so excerpts never overlap and it never looks at the
bytes after a marker. Given where the markers are, and all the bytes before them, those are uniform.
"""

import numpy as np

from randtest.core.jit import kernel, popcount
from randtest.core.jit.vectors import within
from randtest.core.samples import Array
from randtest.stream.words import Words

# An excerpt is DATA_BYTES of the stream, with the marker at index MARKER, and then its clocks.
MARKER = 7
DATA_BYTES = 24
DATA_WORDS = DATA_BYTES // 8
EXCERPT_BYTES = 32
# The clocks tell the marker's position. Three count words of 1, 2 and 4 bytes, in 16 bits each. The
# last is the top of the count of 32-bit words times the golden ratio, the usual step of a Weyl sum.
COUNT_CLOCKS = {1: 24, 2: 26, 4: 28}
GOLDEN_CLOCK = 30
LANES = 4  # excerpts are filed by the marker's position modulo this
MOST_IN_LANE = (1 << 20) - 1  # a little over 1 GiB of stream, and 128 MiB in all
MEAN_GAP = 255 + DATA_BYTES
_BATCH = 256


@kernel
def _find_markers(data: Array, shun: int, firsts: Array) -> int:
    """Where excerpts start, if the byte before the marker has no bit of `shun`.

    A branch on the data would be mispredicted, so each stage writes always and counts sometimes.
    """
    blocks = (data.size - DATA_BYTES + 1) // 64
    zeros, bases = np.empty(_BATCH, np.uint64), np.empty(_BATCH, np.int64)
    places = np.empty(64 * _BATCH + 1, np.int64)
    resume, count = 0, np.uint64(0)
    for batch in range(0, blocks, _BATCH):
        found = placed = np.uint64(0)
        for block in range(batch, min(blocks, batch + _BATCH)):
            zeros[found], bases[found] = within(data, 64 * block + MARKER, 0, 0), 64 * block
            found += np.uint64(zeros[found] != 0)
        for index in range(found):
            left = zeros[index]
            while left:
                for _ in range(2):
                    below = left - np.uint64(1)
                    places[placed] = bases[index] + popcount(below & ~left)
                    placed += np.uint64(left != 0)
                    left &= below
        for index in range(placed):
            first = firsts[count] = places[index]
            clear = first >= resume
            resume += (first + DATA_BYTES - resume) * clear
            count += np.uint64(clear & (data[np.uint64(first + MARKER - 1)] & shun == 0))
    return int(count)


@kernel
def _file(words_at: Array, start: int, firsts: Array, excerpts: Array, ends: Array) -> None:
    words, capacity = excerpts.view(np.uint64), len(excerpts) // LANES
    for first in firsts:
        position = start + first + MARKER
        lane = position & LANES - 1
        if ends[lane] < (lane + 1) * capacity:
            row = np.uint64(ends[lane])
            ends[lane] += 1
            for word in range(DATA_WORDS):
                words[row, word] = words_at[np.uint64(first + 8 * word)]
            clocks = (position >> 2) * 0x9E3779B9 >> 24 & 255
            for shift in (2, 1, 0):
                clocks = clocks << 16 | position >> shift & 0xFFFF
            words[row, DATA_WORDS] = clocks


@kernel
def _thin(excerpts: Array, starts: Array, ends: Array, shun: int) -> None:
    words = excerpts.view(np.uint64)
    for lane in range(LANES):
        kept = starts[lane]
        for row in range(starts[lane], ends[lane]):
            stays = excerpts[row, MARKER - 1] & shun == 0
            for word in range(EXCERPT_BYTES // 8):
                words[kept, word] = words[row, word]
            kept += stays
        ends[lane] = kept


class Archive:
    """When it fills, it keeps the half that has one more zero bit before the marker.

    Those recur as often as before, so each excerpt finds ever more partners in flat memory.
    """

    def __init__(self, capacity: int = MOST_IN_LANE, thinned: int = 0) -> None:
        self.capacity = capacity
        room = np.empty((LANES * capacity + 1) * EXCERPT_BYTES, np.uint8)  # paged in as it is used
        skip = -room.ctypes.data % EXCERPT_BYTES  # so that no excerpt straddles two cache lines
        self.excerpts = room[skip : skip - EXCERPT_BYTES].reshape(-1, EXCERPT_BYTES)
        self.starts = np.arange(LANES) * capacity
        self.ends = self.starts.copy()
        self.thinned = thinned  # the top bits of the byte before the marker that are always 0

    @property
    def span(self) -> int:
        """About how many bytes of stream the excerpts come from."""
        return int((self.ends - self.starts).sum()) * MEAN_GAP << self.thinned

    @property
    def _shun(self) -> int:
        return 0xFF00 >> self.thinned & 0xFF

    def extend(self, data: Words) -> None:
        if (self.ends - self.starts).max() == self.capacity:
            self.thinned = (self.thinned + 1) % 8  # a zero before a marker would be the marker
            if self.thinned:
                _thin(self.excerpts, self.starts, self.ends, self._shun)
            else:
                self.ends = self.starts.copy()
        new = np.ascontiguousarray(data.new)
        words_at = np.ndarray(max(0, new.size - 7), np.uint64, new, strides=(1,))
        firsts = np.empty(new.size // DATA_BYTES + 1, np.int64)
        _file(
            words_at,
            data.start,
            firsts[: _find_markers(new, self._shun, firsts)],
            self.excerpts,
            self.ends,
        )
