"""A sieve that keeps the one word in 512 that lies nearest to either end of the range.

A vector comparison passes over the other words, so the codes that share this see every word.
"""

import numpy as np

from randtest.core.jit import kernel, popcount
from randtest.core.samples import Array
from randtest.stream.chunks import Chunk, Setup
from randtest.stream.words import WORDS_32, WordKind

SIEVE_BITS = 10
_BLOCK = 2048


def whole_words(setup: Setup) -> WordKind:
    """The samples if they have 17 to 32 bits and are exactly uniform, or else 32-bit words."""
    sample = setup.sample_kind
    return (
        sample if sample.of_samples and 16 < sample.bits <= 32 and sample.slack == 1 else WORDS_32
    )


def end_width(kind: WordKind) -> int:
    return max(1, kind.size >> SIEVE_BITS)


@kernel
def _sieve(words: Array, first: int, last_word: int, width: int, kept: Array) -> int:
    top, near = np.uint32(last_word), np.uint32(width)
    flags = np.empty(_BLOCK, np.uint8)
    octets = flags.view(np.uint64)
    count = 0
    for start in range(0, words.size, _BLOCK):
        block = words[start : start + _BLOCK]
        for i in range(block.size):
            flags[i] = min(block[i], np.uint32(top - block[i])) < near
        flags[block.size :] = 0
        for group in range(0, octets.size, 4):
            if octets[group] | octets[group + 1] | octets[group + 2] | octets[group + 3]:
                for at in range(group, group + 4):
                    rest = octets[at]
                    while rest:
                        below = rest - np.uint64(1)
                        i = 8 * at + (popcount(below & ~rest) >> 3)
                        rest &= below
                        distance = min(block[i], np.uint32(top - block[i]))
                        end = block[i] != distance
                        kept[count] = distance << 2 | end << 1 | (first + start + i) & 1
                        count += 1
    return count


def near_ends(chunk: Chunk, kind: WordKind) -> Array:
    """For each new word kept: 4 * its distance from an end + 2 at the top + 1 at an odd place."""

    def sieve() -> Array:
        words = chunk.words(kind)
        new = words.new.astype(np.uint32, copy=False)
        kept = np.empty(new.size, np.uint32)
        return kept[: _sieve(new, words.start, kind.size - 1, end_width(kind), kept)].copy()

    return chunk.shared(("near ends", kind), sieve)
