"""Values that are whole lines or cells. They are secrets, so no message quotes one."""

import math
import re
import string
from itertools import pairwise

from randtest.core.errors import InputError
from randtest.formats.guess.draft import Draft, mostly
from randtest.formats.guess.spelling import BLANK_WORDS, Spelling, shape_of, usual_fields
from randtest.formats.guess.tables import find_delimiter, refuse_table
from randtest.formats.values.labels import Tokens
from randtest.formats.values.parser import WHITESPACE, Parser

JUDGED_LINES = 256
UNLIKELY_BITS = 24
_WHOLE_LINE, _LISTED_TOKEN = r"[^\s\x1a](?:.*[^\s\x1a])?", r"""[^\s\x1a"',\[\]]+"""
_QUOTED = r"""(?:"[^"\s,]+"|'[^'\s,]+')"""
# One in quotes, or a part of a list of them.
_LISTED = rf"[\s\[]*{_QUOTED}[\s,\]]*|\s*\d+,|.*\[\s*{_QUOTED}(?:,\s*{_QUOTED})+.*"


class WholeLines(Spelling):
    format = name = "tokens"
    comment = rb"#(?![^ \t\x1a\n])"
    blank_share = BLANK_WORDS

    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self._listed = not draft.request.column and mostly(_LISTED, draft.later[:-2] or draft.later)
        self.reserved = "\"'" if self._listed else string.punctuation

    def learn(self) -> None:
        draft = self.draft
        draft.demand(len(draft.lines) >= JUDGED_LINES or len(draft.saved) > 128 * JUDGED_LINES)
        draft.state(separators=(WHITESPACE + "\"',[]") * self._listed)
        self.usual = usual_fields(draft.texts, _LISTED_TOKEN if self._listed else _WHOLE_LINE)

    def could_be_data(self, line: str) -> bool:
        assert self.usual
        return bool(self._listed and re.search("[\"']", line)) or not self.usual.excludes(line)

    def split(self, line: str) -> list[str]:
        return re.findall(_LISTED_TOKEN if self._listed else _WHOLE_LINE, line)

    def looks_drawn(self, title: str) -> bool:
        return shape_of(title) == "a"

    def choose_parser(self) -> Parser:
        draft = self.draft
        if not (self._listed or draft.request.stated):
            refuse_table(draft, mixed=False)
            _refuse_wrapped([len(text.strip()) for text in draft.texts if self.could_be_data(text)])
        if not (self._listed or draft.request.column) and find_delimiter(draft.later) in ",;\t":
            self.name += ", each a whole line. For a table, give --column"
        return Tokens()

    def patterns(self) -> list[str]:
        assert self.usual
        # Lengths that the opening lacks are allowed for.
        shortest, longest = self.usual.shortest, self.usual.longest
        lengths = f"{shortest}" if shortest == longest else f"{max(1, shortest * 3 // 4)},"
        columns = self.draft.layout.columns
        character = rf"[^\s{re.escape(columns.delimiter.strip())}\"]" if columns else r"\S"
        return [rf"{it}{{{lengths}}}" for it in (character, "[0-9a-fA-F-]", "[0-9]")]


def _refuse_wrapped(lengths: list[int]) -> None:
    """If every short line follows a full one, more surely than chance allows."""
    width = max(lengths, default=0)
    short = [at for at, length in enumerate(lengths) if length < width]
    if not short or any(lengths[at - 1] < width for at in short if at):
        return
    if -len(short) * math.log2(1 - len(short) / len(lengths)) > UNLIKELY_BITS or (
        len(short) >= 8 and len({b - a for a, b in pairwise(short)}) == 1
    ):
        raise InputError(
            f"the tokens seem to be wrapped at {width} characters: join the lines of each, "
            "or give --no-header if each line is a token"
        )
