"""What a result says beside its verdict. Nothing here moves the e-process."""

from randtest.chunks import Chunk, Setup
from randtest.portfolio import Portfolio
from randtest.result import Result


class Insight:
    def __init__(self, setup: Setup, portfolio: Portfolio) -> None:
        self._setup = setup
        self._portfolio = portfolio

    def update(self, chunk: Chunk) -> None:
        """Called once the portfolio has been settled on the chunk."""

    def annotate(self, result: Result) -> Result:
        return result
