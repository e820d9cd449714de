"""The table of codes that learn a relation from the stream's past, then bet on it."""

from functools import partial

from randtest.codes.algebraic import lattice, recurrence, sparse_lags, window
from randtest.codes.algebraic.searcher import searchers
from randtest.codes.protocol import Code

GROUP = "algebraic"

CODES: tuple[Code, ...] = (
    Code(
        "recurrence",
        "recurrence",
        GROUP,
        "a linear recurrence in one bit of each word",
        recurrence.build,
        "default",
    ),
    Code(
        "window",
        "window",
        GROUP,
        "a parity check across the bits of nearby words",
        partial(searchers, window.plan),
    ),
    Code(
        "lattice",
        "lattice",
        GROUP,
        "an integer relation among words, modulo their range",
        partial(searchers, lattice.plan),
    ),
    Code(
        "sparse-lags",
        "sparse-lags",
        GROUP,
        "a sum or xor of a few words at any lags",
        partial(searchers, sparse_lags.plan),
        "default",
    ),
)
