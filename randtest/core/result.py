"""The records that a test yields. Their JSON form is a contract."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

SCHEMA = 2
Kind = Literal["test", "tokens", "scan"]
Verdict = Literal["pass", "fail", "error"]


def p_bound(evidence_bits: float) -> float:
    """2^-k, never rounded down to 0."""
    return max(float(2.0**-evidence_bits), sys.float_info.min)


@dataclass(frozen=True)
class Finding:
    """What a code has found: plain sentences, and its parameters as JSON values."""

    summary: str
    details: Mapping[str, Any] = field(default_factory=dict)
    code: str = ""  # a bettor leaves this to the engine

    def to_json(self) -> dict[str, Any]:
        return {"code": self.code, "summary": self.summary, **self.details}


@dataclass(frozen=True)
class CodeScore:
    name: str
    family: str
    group: str
    bits_saved: float
    share_seen: float | None = None  # of the tested input; None in results that did not record it


@dataclass(frozen=True)
class StreamScore:
    """One seed of --streams, by itself."""

    seed: int
    bytes: int = 0
    evidence_bits: float = 0.0


@dataclass(frozen=True)
class Estimates:
    """Intervals for mean chances. Each holds at all times, except with probability alpha."""

    ones: tuple[float, float]
    repeats: tuple[float, float]


@dataclass(frozen=True)
class Explanation:
    """The Markov chain with the shortest two-part message. It is no part of the verdict."""

    symbol: str
    order: int
    estimates: Mapping[str, list[float]]  # each symbol's chance, by context, oldest symbol first
    statement_bits: float
    bits_saved: float  # by the whole message, against the null's
    samples: int  # that it was fitted to


@dataclass(frozen=True)
class Information:
    code: str  # the leading one
    bits_per_byte: float
    forecast_bytes: int | None  # a guess at how many more would reject, if the code is gaining


@dataclass(frozen=True)
class Position:
    """One place in a token or a record."""

    index: int
    kind: str
    bits: float  # that it takes to write, on average


@dataclass(frozen=True)
class Region:
    """A part of a scanned input that is not random."""

    offset: int
    length: int
    kind: str
    bits_saved: float


@dataclass(frozen=True)
class Gap:
    """A part of a scanned input that lies in no region."""

    offset: int
    length: int


@dataclass(frozen=True)
class BlindSpot:
    """A bias that a test of so little data misses about half of the time. It is an estimate."""

    event: str
    claimed: float  # its chance under the null
    chance: float


@dataclass(frozen=True)
class Anatomy:
    sample: str  # a typical token, masked unless the user asked; a character for each position
    encodings: tuple[str, ...]  # that were looked under


@dataclass(frozen=True, kw_only=True)
class ChunkRecord:
    type: str = "chunk"
    bytes: int
    samples: int
    log2_e: float
    evidence_bits: float
    p_bound: float
    leader: str
    families: Mapping[str, float]  # bits saved

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, kw_only=True)
class Result:
    type: str = "result"
    schema: int = SCHEMA
    kind: Kind = "test"  # the command that made it
    input: str
    format: str
    null: str
    alpha: float
    verdict: Verdict
    message: str | None = None
    seed: int | None = None
    bytes: int = 0
    samples: int = 0
    log2_e: float = 0.0
    evidence_bits: float = 0.0
    p_bound: float = 1.0
    rejected_at: int | None = None
    codes: tuple[CodeScore, ...] = ()
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()  # how the input was read, and anything left untested
    estimates: Estimates | None = None  # when samples are bits or binary words
    min_entropy_upper: float | None = None  # refutes higher claims; certifies none
    explanation: Explanation | None = None
    information: Information | None = None
    blind_spot: BlindSpot | None = None  # of a pass on little data
    positions: tuple[Position, ...] = ()
    anatomy: Anatomy | None = None  # of tokens
    duplicates: tuple[tuple[int, ...], ...] | None = None  # of tokens: lines that hold the same one
    regions: Sequence[Region] | None = None  # of a scan
    gaps: Sequence[Gap] | None = None  # of a scan
    fingerprint: str | None = None
    marks: str | None = None  # digests of stretches of the data, by which overlaps are noticed
    state_id: str | None = None
    # Set when the evidence covers more than this one stream: its `streams` and their `bytes`.
    pooled: Mapping[str, Any] | None = None
    streams: tuple[StreamScore, ...] | None = None
    seconds: float = field(default=0.0, compare=False)

    def to_json(self) -> dict[str, Any]:
        whole = self if self.regions is None else replace(self, regions=tuple(self.regions))
        return asdict(whole) | {"findings": [finding.to_json() for finding in self.findings]}
