"""Finds the lines that a parser would pass over or misread: blank, foreign or short of a cell."""

import math
import re
from dataclasses import dataclass

import numpy as np

from randtest.core.jit import kernel
from randtest.core.samples import Array
from randtest.formats.fields.lines import COMMENTED
from randtest.formats.values.dumps import LEFT_OUT
from randtest.formats.values.parser import FILL, WHITESPACE, UnreadableError

FEW_BLANKS = 8
SUMMARY = rb'\n"?(?i:((?:Grand )?Totals?|Sum|Average|Mean|Count)):?"?[,;\t]'
TOO_MANY_BLANKS = (
    "so many lines above it are blank that they may be missing values: "
    "if they are not, give --match '.+'"
)
EMPTY_CELL = "a value is missing between two delimiters: if it is not, give --column 1-"
# What a character is to the kernel, and what a line is.
USUAL, OTHER, MARK, PADDING, COMMA, NEWLINE, HASH = range(7)
BLANK, COMMENT, ODD, AFTER_BLANKS, GAPPED = range(5)
_WORD = r"(?>[A-Z]{2,}(?![a-z])|[^\W\d_][^\W\d_A-Z]*){1,3}\d{0,2}"
_WORDS = re.compile(rf"\W*|\W*+{_WORD}(?:[\W_]++{_WORD})*\W*|(?=.*[^\W\d]{{2}}).*\S\s+\S.*")
_COUNT = re.compile(r"\d{1,7}")
LONGEST_STRAY = 200


def is_wordy(line: str) -> bool:
    """Whether it is a name, a sentence, a rule or a count, as a title or a footer is."""
    return len(line) <= LONGEST_STRAY and bool(_WORDS.fullmatch(line) or _COUNT.fullmatch(line))


@dataclass(frozen=True)
class Usual:
    """How the lines are spelt, where a word would pass for data, as it does for a token."""

    shortest: int
    longest: int
    characters: frozenset[str]

    def excludes(self, line: str) -> bool:
        alike = self.shortest <= len(line) <= self.longest and self.characters.issuperset(line)
        return not alike and is_wordy(line)


@dataclass(frozen=True)
class Strays:
    """The lines to refuse, besides those that hold no values."""

    header: bytes = b""  # as it comes again in joined files
    summaries: bool = False  # rows that begin with a word such as "Total"
    stars: bool = False  # for rows that a dump has left out
    usual: Usual | None = None
    spacing: int = 0  # blank lines that follow every line
    blank_share: float = math.inf  # of further ones
    empty_cells: bool = False


class Inspector:
    """Goes through a text piece by piece. No piece may end within a short line."""

    def __init__(self, strays: Strays, separators: str) -> None:
        self._strays, self._separators = strays, separators + FILL.decode()
        self._counts = np.zeros(2, np.int64)  # of blank lines and of others
        usual = strays.usual or Usual(0, 0, frozenset())
        self._lengths = (usual.shortest, usual.longest) if strays.usual else (-1, -1)
        self._classes = np.full(256, OTHER, np.uint8)
        for kind, characters in (
            (USUAL, "".join(filter(str.isascii, usual.characters))),
            (MARK, separators),
            (PADDING, set(WHITESPACE) - usual.characters | set(',;"') & set(separators)),
            (COMMA, set(",;") & set(separators) if strays.empty_cells else ""),
            (NEWLINE, "\n"),
            (HASH, COMMENTED.decode()),
        ):
            self._classes[list(map(ord, characters))] = kind

    def inspect(
        self, saved: bytes, fields: bytes, previous: bytes
    ) -> tuple[Array, list[UnreadableError]]:
        """The runs of blank lines and of comments, as rows of kind, end and count; and any faults.

        `previous` is the character before the piece.
        """
        found = np.empty((len(fields) + 1, 3), np.int32)
        rules = *self._lengths, self._strays.spacing, self._strays.blank_share
        text = np.frombuffer(fields, np.uint8)
        count = _find_lines(text, self._classes, previous[0], *rules, self._counts, found)
        aside = found[:count, 0] <= COMMENT
        faults = self._named(previous + saved[: len(fields)])
        return found[:count][aside], faults + self._unusual(fields, found[:count][~aside])

    def _unusual(self, fields: bytes, lines: Array) -> list[UnreadableError]:
        for kind, start, stop in lines.tolist():
            if kind != ODD:
                reason = TOO_MANY_BLANKS if kind == AFTER_BLANKS else EMPTY_CELL
                return [UnreadableError(start, reason, stray=False)]
            line = fields[start:stop].decode(errors="surrogateescape")
            if self._strays.usual and self._strays.usual.excludes(line.strip(self._separators)):
                return [UnreadableError(start, "it is spelt unlike the other lines")]
        return []

    def _named(self, saved: bytes) -> list[UnreadableError]:
        strays, faults = self._strays, []
        header, digits = strays.header, len(strays.header)
        counts = header.isdigit() and int(header) > 1  # each of the joined files has its own count
        pattern = rb"\d{%d,%d}" % (digits, digits + 1) if counts else re.escape(header)
        looked_for = counts or (header and header in saved)
        if looked_for and (found := re.search(rb"\n\x1a*%s\x1a*\n" % pattern, saved)):
            faults.append(UnreadableError(found.start(), "the header comes again"))
        if strays.summaries and (found := re.search(SUMMARY, saved)):
            reason = f"{found[1].decode()!r} begins a row that sums up the others"
            faults.append(UnreadableError(found.start(), reason))
        if strays.stars and (found := re.search(rb"\n\*\x1a?\n", saved)):
            faults.append(UnreadableError(found.start(), LEFT_OUT, stray=False))
        return faults


@kernel
def _find_lines(
    text: Array,
    classes: Array,
    previous: int,
    shortest: int,
    longest: int,
    spacing: int,
    blank_share: float,
    counts: Array,
    found: Array,
) -> int:
    """Lists runs of BLANK lines and COMMENTs with their end and count, and others with their span.

    A line is ODD unless it is one run of USUAL characters, of a usual length.
    """
    listed = start = usual = 0
    first = last = -1
    blanks, lines = counts[0], counts[1]
    begun = filled = classes[previous] != NEWLINE
    kind, commas, in_run = BLANK, int(classes[previous] == COMMA), False
    for at in range(text.size):
        character = classes[text[at]]
        if character <= MARK:
            if not filled or commas > 1:
                crowded = not filled and blanks > FEW_BLANKS + (spacing + blank_share) * (lines + 1)
                if crowded or (filled and character != MARK):
                    found[listed, 0], found[listed, 1] = AFTER_BLANKS if crowded else GAPPED, start
                    return listed + 1
                filled = True
            commas = 0
            if character != MARK:
                first, last = at if first < 0 else first, at
                usual += character == USUAL
        elif character == NEWLINE:
            if not filled:
                in_run = in_run and found[listed - 1, 0] == kind
                listed += not in_run
                count = found[listed - 1, 2] * in_run + 1
                found[listed - 1, 0], found[listed - 1, 1], found[listed - 1, 2] = kind, at, count
                blanks += kind == BLANK
            elif longest >= 0 and first >= 0 and not begun:
                if usual != last + 1 - first or not shortest <= usual <= longest:
                    found[listed, 0], found[listed, 1], found[listed, 2] = ODD, start, at
                    listed += 1
            lines += filled or kind == COMMENT
            start, first, usual, kind, commas, in_run = at + 1, -1, 0, BLANK, 0, not filled
            begun = filled = False
        else:
            commas += character == COMMA
            kind = COMMENT if character == HASH else kind
    counts[0], counts[1] = blanks, lines
    return listed
