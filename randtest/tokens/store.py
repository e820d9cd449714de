"""Keeps the tokens in memory, end to end, so that they can be tested again in another order."""

from array import array
from collections.abc import Iterator
from itertools import accumulate

from randtest.core.samples import Array


class Store:
    def __init__(self) -> None:
        self._bytes, self._edges = bytearray(), array("q", [0])

    def add(self, tokens: list[bytes]) -> None:
        self._edges.extend(accumulate(map(len, tokens), initial=self._edges.pop()))
        self._bytes += b"".join(tokens)

    def at(self, places: Array) -> Iterator[bytes]:
        return (bytes(self._bytes[self._edges[at] : self._edges[at + 1]]) for at in places)
