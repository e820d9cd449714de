"""Blanks out what is no data in any format. The text keeps its length, and so do its offsets."""

import re
from collections.abc import Sequence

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


def matching(text: bytes, pattern: str, key: str | None) -> tuple[bytes, UnreadableError | None]:
    """Of each whole line, only what matches. If the pattern finds a `key`, each line needs one."""
    matcher = re.compile(pattern)
    search, groups = matcher.search, range(1, matcher.groups + 1)
    kept, fault = [], None
    lines = text.replace(FILL, b"").decode(errors="surrogateescape").split("\n")
    for line, saved in zip(lines[:-1], text.split(b"\n"), strict=False):
        data, reason = "", None
        if found := search(line):
            data = found[1 if groups else 0] or next(filter(None, map(found.group, groups)), "")
            reason = "it matches, but its data is empty" if line and not data else None
        elif key and re.search(r"\w", line):
            reason = f"it has no key {key!r}"
        if reason and not fault:
            fault = UnreadableError(sum(map(len, kept)) + len(kept), reason)
        mark = COMMENTED if key and line == COMMENTED.decode() else b""
        kept.append((data.encode(errors="surrogateescape") or mark).ljust(len(saved), FILL))
    return b"\n".join([*kept, b""]), fault
