"""NumPy's own bit generators, seeded as NumPy seeds them."""

import numpy as np

from randtest.generators.blocks import BLOCK_WORDS, Blocks


def mt19937(seed: int) -> Blocks:
    return _raw_words(np.random.MT19937(seed), "<u4")


def pcg64(seed: int) -> Blocks:
    return _raw_words(np.random.PCG64(seed), "<u8")


def philox(seed: int) -> Blocks:
    return _raw_words(np.random.Philox(seed), "<u8")


def sfc64(seed: int) -> Blocks:
    return _raw_words(np.random.SFC64(seed), "<u8")


def _raw_words(source: np.random.BitGenerator, dtype: str) -> Blocks:
    while True:
        yield source.random_raw(BLOCK_WORDS).astype(dtype, copy=False)
