"""The table of codes."""

from randtest.codes.protocol import Code

CODES: tuple[Code, ...] = ()
