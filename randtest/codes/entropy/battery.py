"""The codes that bet against a claim of min-entropy."""

from collections.abc import Sequence
from functools import partial

from randtest.codes.battery import POSITIONS, REPEATS, statistical
from randtest.codes.entropy import echoes, guess, shorten
from randtest.codes.protocol import Code, Part
from randtest.codes.records import duplicates, restarts


# fmt: off
def min_entropy(claim: float) -> Sequence[Code]:
    return (
        statistical("guess-common", "guess", "the most common value or step",
            Part(partial(guess.common, claim=claim), 5)),
        statistical("guess-lag", "guess", "the sample at the best lag up to 128",
            Part(partial(guess.lag, claim=claim), 2)),
        statistical("guess-markov", "guess", "what most often followed a context",
            Part(partial(guess.markov, claim=claim), 20)),
        statistical("echo-stuck", "echo", "one long run of a value",
            Part(partial(echoes.stuck, claim=claim), 1)),
        statistical("echo-replay", "echo", "a replayed stretch, or a cycle",
            Part(partial(echoes.replay, claim=claim), 6)),
        statistical("shorten-markov", "shorten", "the length of a Markov chain's code",
            Part(partial(shorten.markov, claim=claim), 1)),
        statistical("shorten-zstd", "shorten", "the length of each chunk under zstd",
            Part(partial(shorten.compress, claim=claim), 1)),
        statistical("shorten-repeats", "shorten", "wide samples that have occurred before",
            Part(partial(duplicates.wide_samples, claim=claim), 5)),
        statistical("record-guess", "records", POSITIONS,
            Part(partial(restarts.build, claim=claim), 5)),
        statistical("record-echo", "records", REPEATS,
            Part(partial(duplicates.claimed, claim=claim), 3)),
    )
# fmt: on
