"""Pairs each excerpt with the last one that had the same context."""

import numpy as np

from randtest.codes.uniform.followers.archive import DATA_WORDS, EXCERPT_BYTES, Archive
from randtest.core.jit import kernel, prefetch
from randtest.core.jit.parts import intrinsic
from randtest.core.jit.values import Value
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


@intrinsic("int64", "array", "int64", "int64")
def _context(words: Value, row: Value, key: Value) -> Value:
    """The bytes of an excerpt whose indices are the bytes of `key`."""
    excerpt = words.cast(8)
    context = excerpt.load(row * EXCERPT_BYTES + (key & 255), 1).joined().to(64)
    for shift in range(8, 8 * KEY_BYTES, 8):
        byte = excerpt.load(row * EXCERPT_BYTES + (key >> shift & 255), 1)
        context |= byte.joined().to(64) << shift
    return context


@kernel
def _pair_up(
    words: Array, rows: Array, key: int, table: Array, room: Array, differences: Array
) -> int:
    """Each stage prefetches for the next."""
    places, newer, older = room[0], room[1], room[2]
    count = 0
    for start in range(0, rows.size, _BATCH):
        size = min(_BATCH, rows.size - start)
        for index in range(size):
            prefetch(words, (rows[min(start + index + 24, rows.size - 1)] >> 8) * words.shape[1])
            mixed = _context(words, rows[np.uint64(start + index)] >> 8, key) * 0x2C9277B5
            places[index] = (mixed & 0xFFFFFFFF) * table.size >> _ROW_BITS
            prefetch(table, places[index] >> _TAG_BITS)
        found = np.uint64(0)
        for index in range(size):
            slot, tag = np.uint64(places[index] >> _TAG_BITS), places[index] & _TAG
            row, entry = np.int64(rows[np.uint64(start + index)] >> 8), np.int64(table[slot])
            table[slot] = row + 1 << _TAG_BITS | tag
            newer[found], older[found] = row, (entry >> _TAG_BITS) - 1
            found += np.uint64((entry & _TAG == tag) & (entry != 0))
        for index in range(found):
            prefetch(words, older[index] * words.shape[1])
        for index in range(found):
            new, old = np.uint64(newer[index]), np.uint64(older[index])
            if count < differences.shape[1] and _context(words, new, key) == _context(
                words, old, key
            ):
                for word in range(DATA_WORDS):
                    differences[word, count] = words[new, word] ^ words[old, word]
                count += 1
    return count


def pair_up(
    archive: Archive, rows: Array, key: tuple[int, ...], table: Array, differences: Array
) -> int:
    """Write the xor of each pair as a column of `differences`, while they fit, and count them.

    `key` has the indices of KEY_BYTES bytes.
    """
    indices, room = int.from_bytes(key, "little"), np.empty((3, _BATCH), np.int64)
    return _pair_up(archive.words, rows, indices, table, room, differences)
