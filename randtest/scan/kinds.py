"""The unit of the map, and what a listed block may be called. A kind is no part of the bound."""

BLOCK = 256  # half a sector, so that a sector at any offset holds a whole block
UNLISTED, ZEROS, CONSTANT, TEXT, ENCODED, REPEATED, BINARY, BIASED = range(8)
NAMES = (
    "looks random",
    "zeros",
    "constant",
    "text",
    "encoded text",
    "repeated data",
    "structured binary",
    "biased bits",
)
