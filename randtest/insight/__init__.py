"""What a result says beside its verdict. Nothing here moves the e-process."""

import math
from dataclasses import replace

from randtest.chunks import Chunk, Setup
from randtest.codes.nulls.guess import Guesser
from randtest.insight.estimates import BitCounts
from randtest.insight.explanation import explain, is_counting
from randtest.insight.pace import Pace
from randtest.portfolio import Portfolio
from randtest.result import Explanation, Result


class Insight:
    def __init__(self, setup: Setup, portfolio: Portfolio) -> None:
        self._setup = setup
        self._portfolio = portfolio
        self._bit_counts = BitCounts(setup.law) if setup.law.is_binary else None
        self._pace = Pace(portfolio)

    def update(self, chunk: Chunk) -> None:
        """Called once the portfolio has been settled on the chunk."""
        if self._bit_counts:
            self._bit_counts.add(chunk.samples.new)
        self._pace.mark(chunk.samples.stop)

    def annotate(self, result: Result) -> Result:
        if not result.samples:
            return result
        result = replace(
            result,
            estimates=self._bit_counts.estimates(result.alpha) if self._bit_counts else None,
            information=self._pace.information(result),
            explanation=self._explanation(result) if result.verdict == "fail" else None,
        )
        if (claim := self._setup.options.min_entropy) is None:
            return result
        upper = self._min_entropy_upper(claim if result.verdict == "fail" else math.inf)
        note = (
            f"Min-entropy is at most {math.ceil(upper * 1e4) / 1e4:g} bits per sample. "
            "This upper bound can refute a claim; it cannot certify one."
        )
        return replace(result, min_entropy_upper=upper, notes=(*result.notes, note))

    def _explanation(self, result: Result) -> Explanation | None:
        bettors = [held.bettor for held in self._portfolio.holdings]
        found = explain(bettors, against_iid=self._setup.options.null == "iid")
        if found is None or is_counting(self._portfolio.leader().bettor):
            return found
        # Another kind of code leads: a chain explains that only if it saves about as much.
        return (
            found if 2 * found.bits_saved >= max(result.log2_e, -math.log2(result.alpha)) else None
        )

    def _min_entropy_upper(self, refuted: float) -> float:
        """The same bets would by now have rejected every higher claim."""
        log2_level = -math.log2(self._setup.options.alpha)
        chances = [
            held.bettor.least_chance(log2_level - held.log2_share)
            for held in self._portfolio.holdings
            if isinstance(held.bettor, Guesser)
        ]
        return min(refuted, abs(math.log2(max(1 / self._setup.law.size, *chances))))
