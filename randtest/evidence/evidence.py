"""The running maximum of an e-process, and the level that rejects."""

import math
from dataclasses import dataclass

from randtest.core.errors import InputError

# Some tallies would overflow soon after this.
MOST_BYTES = 1 << 50


def level(alpha: float) -> float:
    """The bits that reject."""
    return -math.log2(alpha)


@dataclass
class Evidence:
    log2_e: float = 0.0
    evidence_bits: float = 0.0
    rejected_at: int | None = None

    def observe(self, log2_e: float, size: int) -> None:
        """Record the evidence in `size` bytes."""
        if size > MOST_BYTES:
            raise InputError("a test holds at most 2^50 bytes: begin a new one")
        self.log2_e = log2_e
        self.evidence_bits = max(self.evidence_bits, log2_e)

    def note(self, log2_e: float, alpha: float, size: int) -> bool:
        """Observe the evidence. Returns whether it is the first to reject."""
        self.observe(log2_e, size)
        if rejects := self.rejected_at is None and log2_e >= level(alpha):
            self.rejected_at = size
        return rejects
