"""One test of tokens, from their source to its result."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from randtest.core.errors import InputError
from randtest.core.result import ChunkRecord, CodeScore, Finding, Position, Result, p_bound
from randtest.core.samples import Array
from randtest.evidence.evidence import level
from randtest.sources import Source
from randtest.tokens import findings, order
from randtest.tokens.anatomy import dissect
from randtest.tokens.bets import WEIGHTS, Bets
from randtest.tokens.coder import CODES, Coder
from randtest.tokens.lines import LONGEST_TOKEN, TokenLines
from randtest.tokens.repeats import Duplicates

FEWEST_TOKENS = 20  # for a pass; duplicates may be rejected sooner
FINDING_BITS = 12.0
SHUFFLED = (
    "The tokens are in sorted order, so these figures are for a shuffle of them. "
    "If they were issued in that order, give --as-issued."
)
ORDER_DECIDES = (
    "the tokens are in sorted order, and the verdict depends on it. If they were sorted after "
    "they were issued, test them in their first order, or else shuffled, as by `shuf`. If they "
    "were issued in this order, give --as-issued"
)


@dataclass(frozen=True)
class TokenTest:
    min_bits: float
    alpha: float
    column: str | None = None
    reveal: bool = False
    as_issued: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.min_bits <= 8 * LONGEST_TOKEN:
            raise InputError(f"--min-bits must be above 0 and at most {8 * LONGEST_TOKEN:,}")

    def run(self, name: str, open_source: Callable[[], Source]) -> tuple[Result, list[ChunkRecord]]:
        """Input that allows no verdict gives the verdict "error"."""
        started = time.monotonic()
        claim = f"min-entropy={float(self.min_bits)!r}".removesuffix(".0")
        blank = Result(
            kind="tokens",
            unit="token",
            input=name,
            format="tokens",
            null=claim,
            alpha=self.alpha,
            verdict="error",
        )
        try:
            with open_source() as source:
                result, trace = self._in_either_order(TokenLines(source, self.column), blank)
        except InputError as error:
            result, trace = replace(blank, message=str(error)), []
        return replace(result, seconds=time.monotonic() - started), trace

    def _in_either_order(
        self, lines: TokenLines, blank: Result
    ) -> tuple[Result, list[ChunkRecord]]:
        """Sorting makes a token easy to predict from the one before, whatever its source."""
        kept: list[bytes] | None = None if self.as_issued else []  # while they are sorted

        def take(count: int) -> list[bytes]:
            nonlocal kept
            block = lines.take(count)
            if kept is not None:
                kept += block
                if (len(kept) > order.JUDGED_PAIRS or not block) and not order.are_sorted(kept):
                    kept = None
            return block

        result, trace = self._assess(take, lines, blank)
        if not kept or order.begin_with_clock(kept, result.positions):
            return result, trace
        places = np.random.default_rng(0).permutation(len(kept))
        tokens = map(kept.__getitem__, places)
        shuffled, trace = self._assess(lambda n: list(islice(tokens, n)), lines, blank, places)
        if shuffled.verdict != result.verdict:
            raise InputError(ORDER_DECIDES)
        return replace(shuffled, notes=(*shuffled.notes, SHUFFLED)), trace

    def _assess(
        self,
        take: Callable[[int], list[bytes]],
        lines: TokenLines,
        blank: Result,
        places: Array | slice = slice(None),  # of the tokens among the lines
    ) -> tuple[Result, list[ChunkRecord]]:
        coder, duplicates = Coder(), Duplicates()
        blocks = []
        while block := take(coder.block_length):
            duplicates.add(block)
            blocks.append(coder.code(block))
        if not blocks:
            raise InputError("there are no tokens: give one a line")
        bits = {name: np.concatenate([block.pop(name) for block in blocks]) for name in CODES}
        bits["duplicates"], groups = duplicates.settle()
        bets = Bets(bits)
        by_code = bets.by_code(self.min_bits)
        trace = _trace(bets, by_code, np.asarray(lines.ends))
        needed = level(self.alpha)
        rejection = next((record for record in trace if record.log2_e >= needed), None)
        # Even tokens that never change gain no more than the claim at each step.
        fewest = FEWEST_TOKENS + int(needed / self.min_bits)
        if not rejection and coder.count < fewest:
            raise InputError(
                f"too few tokens to decide anything: there are {coder.count:,}; "
                f"give at least {fewest:,}, and 2,000 or more if you can"
            )
        relation = coder.relations.confirmed
        anatomy, positions = dissect(coder.history, relation, self.reveal)
        numbers = np.asarray(lines.numbers)[places]
        upper, last = bets.upper_bound(self.alpha), trace[-1]
        repeated = tuple(tuple(sorted(numbers[group].tolist())) for group in groups)
        found = [findings.of_relation(relation)] if relation else []
        found += [findings.of_duplicates(repeated)] if repeated else []
        if rejection:
            peaks = dict(zip(WEIGHTS, by_code.max(1).tolist(), strict=True))
            found += self._cheap_tokens(peaks, bits, numbers, positions, found)
            upper = min(upper or math.inf, self.min_bits)
        result = replace(
            blank,
            verdict="fail" if rejection else "pass",
            bytes=last.bytes,
            samples=last.samples,
            log2_e=last.log2_e,
            evidence_bits=last.evidence_bits,
            p_bound=last.p_bound,
            rejected_at=rejection.bytes if rejection else None,
            codes=tuple(
                CodeScore(name, name, "tokens", now, 1.0) for name, now in last.families.items()
            ),
            findings=tuple(found),
            notes=tuple(lines.notes),
            min_entropy_upper=upper,
            anatomy=anatomy,
            positions=positions,
            duplicates=repeated,
        )
        return result, trace

    def _cheap_tokens(
        self,
        peaks: dict[str, float],
        bits: dict[str, Array],
        numbers: Array,
        positions: tuple[Position, ...],
        found: list[Finding],
    ) -> list[Finding]:
        """What the best of the codes saw. The others mostly see the same."""
        least = min(FINDING_BITS, max(peaks.values()))
        named = {finding.code for finding in found}
        gaining = [code for code in CODES if peaks[code] >= least and code not in named]
        if not findings.falls_short(positions, self.min_bits):
            gaining.sort(key=lambda code: -peaks[code])
        if "duplicates" in named and "likeness" in gaining:
            bits["likeness"][np.isfinite(bits["duplicates"])] = np.inf
        return [
            findings.of_cheap_tokens(code, bits[code], self.min_bits, numbers, positions)
            for code in gaining
            if bits[code].min() < self.min_bits
        ][:1]


def _trace(bets: Bets, by_code: Array, ends: Array) -> list[ChunkRecord]:
    totals = bets.total(by_code)
    evidence = np.maximum.accumulate(totals).clip(0).tolist()
    return [
        ChunkRecord(
            bytes=int(ends[stop - 1]),
            samples=stop,
            log2_e=float(totals[index]),
            evidence_bits=evidence[index],
            p_bound=p_bound(evidence[index]),
            leader=list(WEIGHTS)[by_code[:, index].argmax()],
            families=dict(zip(WEIGHTS, by_code[:, index].tolist(), strict=True)),
        )
        for index, stop in enumerate(bets.stops.tolist())
    ]
