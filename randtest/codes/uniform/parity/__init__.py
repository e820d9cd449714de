"""Codes that search for an xor of bits that is constant or lopsided."""
