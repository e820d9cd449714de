"""The table of codes for the claims that samples are i.i.d., or have some min-entropy."""

from functools import partial

from randtest.codes.nulls import conformal, correlation, guess, likelihood
from randtest.codes.protocol import Code

_likelihood = partial(Code, family="likelihood", group="statistical", null="iid")
_conformal = partial(Code, family="conformal", group="statistical", null="iid", filtration="ranks")
_guess = partial(Code, family="guess", group="statistical", null="min-entropy")

CODES: tuple[Code, ...] = (
    _likelihood("iid-markov", summary="each symbol, from the last few", build=likelihood.markov),
    _likelihood("iid-change", summary="a change in the symbols' shares", build=likelihood.change),
    _likelihood("iid-stuck", summary="one long run of a symbol", build=likelihood.stuck),
    _conformal("rank-markov", summary="each rank, from the last few", build=conformal.markov),
    _conformal("rank-lag", summary="correlated ranks, and slow wander", build=correlation.build),
    _conformal("rank-change", summary="a step or drift in level or spread", build=conformal.change),
    _guess("guess-common", summary="the most common value or step", build=guess.common),
    _guess("guess-lag", summary="the sample at the best lag up to 128", build=guess.lag),
    _guess("guess-markov", summary="what most often followed a context", build=guess.markov),
)
