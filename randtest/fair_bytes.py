"""Turns one chunk of samples into bytes that are exactly uniform under the uniform null."""

import numpy as np

from randtest.samples import Array, SampleLaw


def fair_bytes(values: Array, law: SampleLaw) -> Array:
    """Given how many there are, the bytes are uniform and independent of all earlier chunks.

    Leftover bits are not carried to the next chunk, since codes on samples have seen them.
    """
    bits = law.size.bit_length() - 1
    kept = values[values < 1 << bits].astype(np.uint64)
    stream = (kept[:, None] >> np.arange(bits, dtype=np.uint64)[::-1] & 1).astype(np.uint8).ravel()
    return np.packbits(stream[: stream.size // 8 * 8])
