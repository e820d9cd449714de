"""Tables for a terminal: candidates by rank, and the seeds of --streams."""

import math
import textwrap
from collections.abc import Sequence

from randtest.core.result import Result, StreamScore
from randtest.core.units import format_amount
from randtest.report.escape import printable
from randtest.report.text import is_measurement, rejected_at, tested

MOST_SEEDS = 16
FINDING_WIDTH = 100


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def ranking(results: Sequence[Result]) -> str:
    """`results` are in the order of their rank."""
    rows = [(str(rank), printable(it.input), *_outcome(it)) for rank, it in enumerate(results, 1)]
    return table([("rank", "input", "rejected at", "leading finding"), *rows])


def seeds(streams: Sequence[StreamScore], unit: str) -> str:
    """Of many seeds, those with the most evidence."""
    reached = [stream for stream in streams if stream.bytes]
    shown = sorted(reached, key=lambda stream: -stream.evidence_bits)[:MOST_SEEDS]
    rows = [
        (str(it.seed), format_amount(it.bytes, it.samples, unit), f"{it.evidence_bits:,.1f}")
        for it in sorted(shown, key=lambda stream: stream.seed)
    ]
    rest = f"\nThese {len(shown)} seeds have the most evidence; --json lists more."
    return table([("seed", "tested", "bits of evidence"), *rows]) + rest * (
        len(reached) > len(rows)
    )


def _outcome(result: Result) -> tuple[str, str]:
    if result.verdict == "error":
        return "-", _short(f"no verdict: {result.message}")
    if is_measurement(result) and result.min_entropy_upper is not None:
        upper = math.ceil((result.min_entropy_upper or 0) * 1e4) / 1e4
        return "-", f"at most {upper:g} bits of min-entropy per sample, in {tested(result)}"
    if result.verdict == "pass":
        return "-", f"no evidence in {tested(result)}"
    lead = "".join(
        f"{it.details.get('cause', it.code)}: {it.summary}" for it in result.findings[:1]
    )
    return rejected_at(result), _short(lead)


def _short(text: str) -> str:
    return textwrap.shorten(printable(text), FINDING_WIDTH, placeholder=" ...")
