"""Names the mundane cause of a rejection, if it has one. This never changes a verdict."""

from collections.abc import Sequence

from randtest.chunks import Setup
from randtest.result import Finding
from randtest.samples import Array


def lookahead(samples_tested: int) -> int:
    """How many samples after a rejection are worth reading to sharpen the diagnosis."""
    return min(max(1 << 16, 3 * samples_tested), 1 << 21)


def diagnose(
    setup: Setup, head: bytes, samples: Array, findings: Sequence[Finding]
) -> tuple[Finding, ...]:
    """`head` opens the input; `samples` are those around the rejection."""
    return tuple(findings)
