"""Pairs each excerpt with the last one that had the same context."""

import numpy as np

from randtest.codes.uniform.followers.archive import DATA_WORDS, EXCERPT_BYTES
from randtest.core.jit import kernel, prefetch
from randtest.core.samples import Array

KEY_BYTES = 4
# A table's entry is a row of the archive, plus 1, above a tag that rules out most strangers.
_ROW_BITS = 22
_TAG_BITS = 32 - _ROW_BITS
_TAG = (1 << _TAG_BITS) - 1
_BATCH = 128


@kernel
def select_rows(
    excerpts: Array, starts: Array, ends: Array, byte: int, shun: int, rows: Array
) -> int:
    """Rows whose `byte` has no bit of `shun`, each shifted up by 8 above that byte."""
    count = np.uint64(0)
    for lane in range(starts.size):
        for row in range(np.uint64(starts[lane]), np.uint64(ends[lane])):
            value = excerpts[row, np.uint64(byte)]
            rows[count] = row << np.uint64(8) | value
            count += np.uint64(value & shun == 0)
    return int(count)


@kernel
def narrow_rows(rows: Array, shun: int) -> int:
    """Move to the front those of `select_rows` whose byte has no bit of `shun`, and count them."""
    count = np.uint64(0)
    for index in range(rows.size):
        row = rows[count] = rows[index]
        count += np.uint64(row & shun == 0)
    return int(count)


@kernel
def pair_up(
    excerpts: Array, rows: Array, key: tuple[int, ...], table: Array, differences: Array
) -> int:
    """Write the xor of each pair as a column of `differences`, while they fit, and count them.

    `key` has the indices of KEY_BYTES bytes. Each stage prefetches for the next.
    """
    flat = excerpts.reshape(-1)
    words = flat.view(np.uint64)
    first, second = np.uint64(key[0]), np.uint64(key[1])
    third, fourth = np.uint64(key[2]), np.uint64(key[3])

    def context(row: np.uint64) -> np.int64:
        at = row * np.uint64(EXCERPT_BYTES)
        low = np.int64(flat[at + first]) | np.int64(flat[at + second]) << 8
        return low | np.int64(flat[at + third]) << 16 | np.int64(flat[at + fourth]) << 24

    places = np.empty(_BATCH, np.uint64)
    newer, older = np.empty(_BATCH, np.uint64), np.empty(_BATCH, np.uint64)
    count = 0
    for start in range(0, rows.size, _BATCH):
        size = min(_BATCH, rows.size - start)
        for index in range(size):
            ahead = rows[np.uint64(min(start + index + 24, rows.size - 1))] >> 8
            prefetch(flat, ahead * EXCERPT_BYTES)
            mixed = context(np.uint64(rows[np.uint64(start + index)] >> 8)) * 0x2C9277B5
            places[index] = (mixed & 0xFFFFFFFF) * table.size >> _ROW_BITS
            prefetch(table, np.int64(places[index]) >> _TAG_BITS)
        found = np.uint64(0)
        for index in range(size):
            slot, tag = places[index] >> np.uint64(_TAG_BITS), np.int64(places[index]) & _TAG
            row, entry = np.int64(rows[np.uint64(start + index)] >> 8), np.int64(table[slot])
            table[slot] = row + 1 << _TAG_BITS | tag
            newer[found], older[found] = row, (entry >> _TAG_BITS) - 1
            found += np.uint64((entry & _TAG == tag) & (entry != 0))
        for index in range(found):
            prefetch(flat, np.int64(older[index]) * EXCERPT_BYTES)
        for index in range(found):
            new, old = newer[index], older[index]
            if count < differences.shape[1] and context(new) == context(old):
                for word in range(DATA_WORDS):
                    step, at = np.uint64(EXCERPT_BYTES // 8), np.uint64(word)
                    differences[word, count] = words[new * step + at] ^ words[old * step + at]
                count += 1
    return count
