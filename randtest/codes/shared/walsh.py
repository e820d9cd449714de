"""The Walsh-Hadamard transform, two bits of the index at a time."""

from typing import Any

from randtest.core.jit import kernel
from randtest.core.samples import Array


@kernel
def _step(source: Array, target: Array, twist: Any) -> None:
    """Transforms the top two bits and moves them to the bottom, so every step has long loops."""
    for i in range(source.shape[1]):
        a, b, c, d = source[0, i], source[1, i], source[2, i], source[3, i]
        turned = twist * (b - d)
        target[4 * i] = a + c + (b + d)
        target[4 * i + 1] = a + c - (b + d)
        target[4 * i + 2] = a - c + turned
        target[4 * i + 3] = a - c - turned


def transform(cells: Array, spare: Array, bits: int, twist: complex = 1) -> Array:
    """Over an even number of the index's top bits, which become the low bits of the result's.

    The result is in one of the two flat arrays, and the other is spoilt. With the twist 1j it is
    the Fourier transform over digits modulo 4, with the digits 1 and 2 of the result swapped.
    """
    factor = cells.dtype.type(twist)
    for _ in range(bits // 2):
        _step(cells.reshape(4, -1), spare, factor)
        cells, spare = spare, cells
    return cells


def peak(cells: Array) -> int:
    """The index of the entry that is furthest from 0."""
    highest, lowest = int(cells.argmax()), int(cells.argmin())
    return highest if cells[highest].item() >= -cells[lowest].item() else lowest
