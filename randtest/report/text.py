"""What a person reads."""

import math
from collections.abc import Iterator

from randtest.report.escape import printable
from randtest.result import ChunkRecord, Result
from randtest.units import format_size

MOST_FINDINGS = 3
INDENT = " " * 6


def describe(result: Result) -> str:
    """The verdict of a result that has one, then its reasons."""
    word = "FAIL" if result.verdict == "fail" else "PASS"
    lines = [f"{word}  {printable(result.input)}: {_headline(result)}"]
    lines += [INDENT + printable(line) for line in _body(result)]
    return "\n".join(lines)


def describe_chunk(record: ChunkRecord) -> str:
    return (
        f"{format_size(record.bytes):>12}  now {record.log2_e:6.1f} bits  "
        f"k {record.evidence_bits:5.1f}  bound {record.p_bound:.3g}  leading: {record.leader}"
    )


def _headline(result: Result) -> str:
    size = format_size(result.bytes)
    if result.pooled:
        size = f"{format_size(result.pooled['bytes'])} of {result.pooled['streams']} streams"
    if result.verdict == "fail":
        bits = math.floor(result.evidence_bits)
        return (
            f"compressed by {bits:,} bits within {size}; "
            f"chance for random data, ever: at most 2^-{bits}"
        )
    needed = -math.log2(result.alpha)
    return f"no evidence in {size} ({result.evidence_bits:.1f} bits of the {needed:.3g} needed)"


def _body(result: Result) -> Iterator[str]:
    yield from result.notes
    if result.message:
        yield f"The test was cut short: {result.message}."
    for finding in result.findings[:MOST_FINDINGS]:
        yield f"{finding.summary} (code: {finding.code})"
    algebraic = {code.name for code in result.codes if code.group == "algebraic"}
    if any(finding.code in algebraic for finding in result.findings[:1]):
        yield (
            "The stream is predictable. That makes it unfit for secrets; "
            "in a simulation it is often harmless."
        )
        yield "To look past it: --skip algebraic"
    if result.verdict == "pass":
        yield "A pass does not show that a source is secure."
