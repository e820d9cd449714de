"""Blanks out what is no data in any format. The text keeps its length, and so do its offsets."""

import re
from collections.abc import Sequence
from itertools import repeat

from randtest.formats.values.parser import FILL, UnreadableError

COMMENTED = b"\x1c"  # stands where a comment began, so that it is not counted as a blank line
COLOUR = rb"\x1b\[[0-9;]*[mK]"
_LOOKALIKES = {"\ufeff": "", "\u200b": "", "\u00a0": " ", "\u202f": " ", "\u2212": "-"}


def plain(text: bytes, ignored: Sequence[bytes] = ()) -> bytes:
    """With one kind of line end and of space, and without colours and the `ignored` patterns."""
    if b"\r" in text:
        text = text.replace(b"\r\n", FILL + b"\n").replace(b"\r", b"\n")
    if not text.isascii():
        for character, usual in _LOOKALIKES.items():
            spelling = character.encode()
            text = text.replace(spelling, usual.encode().rjust(len(spelling), FILL))
    for pattern in [*[COLOUR] * (b"\x1b" in text), *ignored]:
        text = re.sub(pattern, lambda found: FILL * len(found[0]), text)
    return text


def without_comments(text: bytes, comment: bytes, begun: bool = False) -> bytes:
    """`comment` is a pattern for how one starts. The first line may have `begun` earlier."""
    if not comment or b"#" not in text:
        return text

    def blanked(found: re.Match[bytes]) -> bytes:
        return (b"\n" + COMMENTED).ljust(len(found[0]), FILL)

    marked = (b" " if begun else b"\n") + text
    return re.sub(rb"\n[ \t\x1a]*+" + comment + rb"[^\n]*", blanked, marked)[1:]


def matching(text: bytes, pattern: str) -> tuple[bytes, UnreadableError | None]:
    """Of each whole line, only what matches: the first group that takes part, or else all."""
    matcher, sizes = re.compile(pattern), list(map(len, text.split(b"\n")))
    lines = text.replace(FILL, b"").decode(errors="surrogateescape").split("\n")[:-1]
    found, group = list(map(matcher.search, lines)), min(1, matcher.groups)
    data = [(it[group] or next(filter(None, it.groups()), "")) if it else "" for it in found]
    fault = None
    if data.count("") > found.count(None):
        at = next(at for at, it in enumerate(found) if it and not data[at])
        fault = UnreadableError(sum(sizes[:at]) + at, "it matches, but its data is empty")
    parts = "\n".join([*data, ""]).encode(errors="surrogateescape").split(b"\n")
    return b"\n".join(map(bytes.ljust, parts, [*sizes[:-1], 0], repeat(FILL))), fault
