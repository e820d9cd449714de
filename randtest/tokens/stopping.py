"""Ends a source early, at the end of a line. A token that was cut short would look weak."""

from collections.abc import Callable

from randtest.core.blocks import Block
from randtest.core.units import MIB
from randtest.sources import Source

PATIENCE_SECONDS = 0.1
MOST_HELD = MIB  # a longer line is passed on, for the reader to refuse


class Stoppable(Source):
    def __init__(self, open_source: Callable[[], Source], stopped: Callable[[], bool]) -> None:
        self._open_source, self._stopped = open_source, stopped
        self._opening = self._held = b""
        self.cut_short = False

    def open(self) -> Source:
        self._source = self._open_source()
        self.size = self._source.size
        return self

    def read(self, timeout: float) -> Block | None:
        if self.cut_short:
            return memoryview(b"")
        block = self._source.read(min(timeout, PATIENCE_SECONDS))
        ended = block is not None and not len(block)
        text = self._held + (b"" if block is None else block.tobytes())
        # Ctrl-C also ends the producer, perhaps within a line.
        self.cut_short = self._stopped() and bool(text or not ended)
        whole = self._whole_lines(text)
        if not self.cut_short and (ended or len(text) - whole > MOST_HELD):
            whole = len(text)
        self._held = text[whole:]
        return memoryview(text[:whole]) if whole or ended else None

    def _whole_lines(self, text: bytes) -> int:
        """Their length in bytes. In UTF-16 and UTF-32, a line end comes with zeros."""
        if len(self._opening) < 4:
            self._opening = text[:4]
            if len(text) < 4:
                return 0
        unit = 4 if b"\0\0" in self._opening else 2 if b"\0" in self._opening else 1
        text = text[: len(text) // unit * unit]
        end = max(text.rfind(b"\n"), text.rfind(b"\r")) + 1
        return -(-end // unit) * unit

    def close(self) -> None:
        self._source.close()
