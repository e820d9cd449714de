"""The table of codes that need no algebra."""

from randtest.codes.protocol import Code
from randtest.codes.statistical import compress

GROUP = "statistical"

CODES: tuple[Code, ...] = (
    *(Code(c.name, "compress", GROUP, "a fast compressor", c.build) for c in compress.FAST),
    *(
        Code(
            c.name, "compress", GROUP, "a slow compressor, on a thinning share", c.build, "default"
        )
        for c in compress.SLOW
    ),
)
