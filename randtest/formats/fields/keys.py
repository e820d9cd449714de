"""Blanks out all but the values of one key, as of JSON Lines or of a log's `roll=4`."""

from dataclasses import dataclass

import numpy as np

from randtest.core.jit import kernel
from randtest.core.samples import Array
from randtest.formats.fields.lines import COMMENTED
from randtest.formats.values.parser import FILL, UnreadableError

NEWLINE, SPACE, BACKSLASH, OPEN, CLOSE, GONE, MARKER = b"\n \\[]" + FILL + COMMENTED
QUOTES, ENDS = tuple(b"\"'"), tuple(b" \t\n,;}" + FILL)
_IN_WORDS = np.array([chr(byte).isalnum() or byte == ord("_") for byte in range(256)])


@dataclass(frozen=True)
class Key:
    name: str
    spelling: bytes  # with its quotes, and the colon or the equals sign after it
    required: bool  # of every line

    def __str__(self) -> str:
        return f"key {self.name!r}"

    def select(self, text: bytes) -> tuple[bytes, UnreadableError | None]:
        """Of whole lines. Also gives the first in which the value is missing."""
        kept, key = np.frombuffer(text, np.uint8).copy(), np.frombuffer(self.spelling, np.uint8)
        bad_line = _keep_values(kept, key, self.required, _IN_WORDS)
        fault = UnreadableError(bad_line, f"it has no value for the {self}")
        return kept.tobytes(), fault if bad_line >= 0 else None


@kernel
def _keep_values(text: Array, key: Array, required: bool, in_words: Array) -> int:
    at = start = found = 0
    bad_line, worded, after_word = -1, False, False
    while at < text.size:
        char, matched = text[at], 0
        while not after_word and matched < key.size and text[at + matched] == key[matched]:
            matched += 1
        if matched == key.size:
            first, stop = _value_after(text, at + matched)
            text[at:first] = GONE
            text[at] = NEWLINE if found else GONE  # between the values of one line
            at, found = stop, found + 1
            bad_line = start if bad_line < 0 and first == stop else bad_line
            continue
        if char == NEWLINE:
            bad_line = start if bad_line < 0 and required and worded and not found else bad_line
            start, found, worded = at + 1, 0, False
        elif char != MARKER:
            text[at] = GONE
        after_word = in_words[char]
        worded |= after_word
        at += 1
    return bad_line


@kernel
def _value_after(text: Array, at: int) -> tuple[int, int]:
    """The span within its quotes or brackets, or else of one word."""
    while text[at] == SPACE:
        at += 1
    closer = text[at] if text[at] in QUOTES else CLOSE if text[at] == OPEN else 0
    first = stop = at + (closer > 0)
    while text[stop] != NEWLINE and (text[stop] != closer if closer else text[stop] not in ENDS):
        stop += 1 + (text[stop] == BACKSLASH and text[stop + 1] != NEWLINE)
    return first, stop
