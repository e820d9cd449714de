"""One test, from its source to its result.

A `Feeder` moves a source's blocks into a `Session`, which decodes and tests them. Its `Judge` says
when they are rejected. Its `SecondLook` then tries the innocent readings, and if none explains the
data, its `Lookahead` names the cause.
"""
