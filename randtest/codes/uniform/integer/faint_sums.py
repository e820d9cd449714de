"""Sums of words that lean to one half of their range, found by Fourier transforms.

Predicts: the half of its range in which a sum of the next word and earlier ones falls.
Fair: the sum and the half are learnt from earlier chunks, and the half's chance is counted exactly.
Catches: a lagged generator plus another whose values are uneven, and a congruential generator of
about 32 bits that shows only in the two lowest bits of a combination.
"""

import cmath
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial, reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from randtest.codes.learner import Rule
from randtest.codes.shared.searcher import WordSearch, is_power_of_two, sizes
from randtest.codes.uniform.integer.sums import Arc, Sum, SumInArc, turns
from randtest.core.jit import kernel
from randtest.core.samples import Array
from randtest.stream.words import WordKind, Words

LEAST_BITS = 4
CHECKS = 4096
CONVINCING_SIGMAS = 5
# Words whose low two bits are solved for, and older ones that are first made to cancel.
SOLVED, CANCELLED = 9, 8
RESIDUE_WORDS = 1 << 17


def _leaning(
    kind: WordKind, values: Array, modulus: int, terms: Mapping[int, int]
) -> Iterator[Rule]:
    """A bet on the half circle to which the sum leant in the newest values, if it clearly did."""
    if (total := Sum.of(kind, modulus, terms)) is None:
        return
    times = np.arange(total.lags[-1], values.size)[-CHECKS:]
    resultant = complex(turns(total.at(values, times), modulus).sum())
    if abs(resultant) > CONVINCING_SIGMAS * math.sqrt(times.size):
        centre, width = cmath.phase(resultant) / math.tau * modulus, modulus // 2
        rule = SumInArc(total, Arc(round(centre - (width - 1) / 2) % modulus, width))
        if rule.chance < 0.6:
            yield rule


def search_triples(gaps: int, length: int, kind: WordKind, words: Words) -> Iterator[Rule]:
    """Two words up to `gaps` apart, and a third anywhere within half of `length`."""
    values = words.values[-(length + gaps) :]
    rows = sliding_window_view(turns(values, kind.size), length)[::-1]
    now, before = rows[0], rows[1:]
    peaks = []
    # x[t] + x[t-gap] - x[t-lag], or the same with a plus; every choice of signs is one of them.
    for sign, third in ((-1, now), (1, now.conj())):
        strength = np.abs(np.fft.ifft(np.fft.fft(now * before) * np.fft.fft(third).conj()))
        gap, lag = map(int, np.unravel_index(strength.argmax(), strength.shape))
        terms = Counter({0: 1, gap + 1: 1})
        terms[lag if lag < length // 2 else lag - length] += sign
        peaks.append((float(strength[gap, lag]), terms))
    return _leaning(kind, values, kind.size, max(peaks, key=lambda peak: peak[0])[1])


@kernel
def _transform(table: Array) -> None:
    step = 1
    while step < table.size:
        for start in range(0, table.size, 4 * step):
            for i in range(start, start + step):
                a, b, c, d = table[i], table[i + step], table[i + 2 * step], table[i + 3 * step]
                turned = np.complex64(1j) * (b - d)
                table[i], table[i + 2 * step] = a + c + (b + d), a + c - (b + d)
                table[i + step], table[i + 3 * step] = a - c + turned, a - c - turned
        step *= 4


def spectrum(table: Array) -> Array:
    """Fourier magnitudes over base-4 digits: entry k has the digits of k as coefficients."""
    _transform(table := table.astype(np.complex64))
    return np.asarray(np.abs(table))


@kernel
def _cancel_older(digits: Array, windows: Array, counts: Array) -> None:
    """Counts how the newer digits of a window differ from the last with the same older digits."""
    last, window, tops = np.full(4**CANCELLED, -1, np.int32), 0, 4**SOLVED // 3 * 2
    for time in range(digits.size):
        window = windows[time] = (window << 2 | digits[time]) & 4 ** (SOLVED + CANCELLED) - 1
        newer, before = window & 4**SOLVED - 1, last[window >> 2 * SOLVED]
        if before >= 0:
            # Digit by digit: with the top bit of each set, no borrow reaches the next.
            counts[(newer | tops) - (before & ~tops) ^ (newer ^ ~before) & tops] += 1
        last[window >> 2 * SOLVED] = newer


def _digits(number: int, count: int) -> list[int]:
    return [number >> 2 * place & 3 for place in range(count)]


def search_residues(kind: WordKind, words: Words) -> Iterator[Rule]:
    """All sums mod 4 at once, by one step of Blum, Kalai and Wasserman's algorithm."""
    values = words.values[-RESIDUE_WORDS:]
    windows, counts = np.empty(values.size, np.int64), np.zeros(4**SOLVED, np.int32)
    _cancel_older((values & 3).astype(np.uint8), windows, counts)
    factors = _digits(1 + int(spectrum(counts)[1:].argmax()), SOLVED)
    # Sums of all the newer digits that there can be, and then how they lean after the older ones.
    sums = reduce(np.add.outer, [np.arange(4, dtype=np.uint8) * it for it in reversed(factors)])
    cells = 4 * (windows >> 2 * SOLVED) + (sums.ravel()[windows & 4**SOLVED - 1] & 3)
    a, b, c, d = np.bincount(cells, minlength=4 ** (CANCELLED + 1)).reshape(-1, 4).T
    leanings = a - c + 1j * (b - d)
    factors += _digits(int(spectrum(leanings).argmax()), CANCELLED)
    return _leaning(kind, values, 4, dict(enumerate(factors)))


def ladder(kind: WordKind) -> Iterator[WordSearch]:
    for gaps in sizes(64, 512) if kind.bits >= LEAST_BITS else ():
        length = 32 * gaps
        yield WordSearch(partial(search_triples, gaps, length), 2 * length, 25 * gaps * length)


def residues(kind: WordKind) -> Iterator[WordSearch]:
    if kind.bits >= 2 and is_power_of_two(kind.size):
        yield WordSearch(search_residues, RESIDUE_WORDS, 40 * RESIDUE_WORDS)
