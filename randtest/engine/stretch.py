"""A stretch is a few chunks of one length, for which costly teams take a single turn."""

from randtest.core.units import MIB
from randtest.stream.chunks import Chunk
from randtest.stream.views import View

# Joined, they must leave the codes much of their past.
MOST_CHUNKS, MOST_BYTES = 8, MIB
# Chunks of a power of two of plain bytes, and at least so many, split no word or block.
JOINING_BYTES = 32


class Stretch:
    """Its length follows from the first chunk's place, and so is known before the data."""

    def __init__(self, first: Chunk) -> None:
        setup, length, start = first.setup, first.samples.new.size, first.samples.start
        most = 1 if first.last else min(MOST_CHUNKS, MOST_BYTES // first.samples.new.nbytes)
        self.length = 1  # chunks
        while self.length < most and setup.chunk_length(start + self.length * length) == length:
            self.length += 1
        self.chunk_size = first.new_size
        self.end = first.size + (self.length - 1) * self.chunk_size
        self.chunks = [first]  # those that have come
        is_aligned = length.bit_count() == 1 and self.chunk_size >= JOINING_BYTES
        self._joins = setup.law.fills_words and is_aligned

    @property
    def is_over(self) -> bool:
        return len(self.chunks) == self.length or self.chunks[-1].last

    def pieces(self, start: int, stop: int, view: View | None, seamless: bool) -> list[Chunk]:
        """These of its chunks, in as few pieces as the view and the bettors allow."""
        chunks = self.chunks[start:stop]
        whole = [chunk for chunk in chunks if not chunk.last]
        if whole and seamless and self._joins and not (view and view.remembers):
            return [whole[-1].with_earlier(len(whole) - 1), *chunks[len(whole) :]]
        return chunks


def through(view: View | None, chunk: Chunk, share: float = 1) -> Chunk:
    """The first `share` of the view's chunk. No more of it is derived than need be."""
    if view and view.remembers:
        return view.of(chunk).opening(share)
    return view.of(chunk.opening(share)) if view else chunk.opening(share)
