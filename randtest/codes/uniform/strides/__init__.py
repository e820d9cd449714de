"""Codes that compare words a long power of two apart.

Where a state is updated by sums, products and xors modulo a power of two, no bit depends on a
higher one, so its low k bits recur after 2^k steps. Two stretches that far apart share those bits,
and what differs between them is a much smaller generator.
"""
