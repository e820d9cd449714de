"""The table of codes that need no algebra."""

from randtest.codes.protocol import Code
from randtest.codes.statistical import compress, markov

GROUP = "statistical"

CODES: tuple[Code, ...] = (
    Code("bytes", "markov", GROUP, "each byte, or bit, given the byte before", markov.build_bytes),
    Code("words", "markov", GROUP, "the low and top bits of words", markov.build_words, "default"),
    *(Code(c.name, "compress", GROUP, "a fast compressor", c.build) for c in compress.FAST),
    *(
        Code(
            c.name, "compress", GROUP, "a slow compressor, on a thinning share", c.build, "default"
        )
        for c in compress.SLOW
    ),
)
