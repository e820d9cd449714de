"""The opening lines of a text, from which its layout is worked out."""

import re
from dataclasses import dataclass
from typing import NamedTuple

_LINE = re.compile(r"[^\r\n]+")
_FIELD = re.compile(r"""[^\s,;|"'\[\](){}\ufeff\x1a]+""")
_FILLED = re.compile(r'[^\s,;"\ufeff\x1a]')
COMMENT = r"#(?![A-Z][A-Z/])"  # but #N/A and #DIV/0! are a spreadsheet's bad values
LONG_LINE = 200


class NeedMoreError(Exception):
    """The window is too small to decide on."""


class Line(NamedTuple):
    start: int
    text: str


@dataclass(frozen=True)
class Window:
    text: str
    whole: bool  # it is all of the input
    last: bool  # no larger window will be offered

    def demand(self, enough: bool) -> None:
        if not enough and not self.last:
            raise NeedMoreError

    def lines(self, comments: bool) -> list[Line]:
        """Those that hold anything. The last is left out if it is cut off and short."""
        lines = [Line(line.start(), line[0]) for line in _LINE.finditer(self.text)]
        if lines and not self.whole and self.text[-1] not in "\r\n":
            start, text = lines.pop()
            if len(text) > LONG_LINE or not lines:
                fields = list(_FIELD.finditer(text))
                lines.append(Line(start, text[: fields[-2].end()] if fields[8:] else text))
        return [
            line
            for line in lines
            if _FILLED.search(line.text) and not (comments and re.match(COMMENT, line.text))
        ]

    def line_number(self, line: Line) -> int:
        return 1 + self.text.count(self.newline, 0, line.start)

    @property
    def newline(self) -> str:
        return "\r" if "\r" in self.text[:-1] and "\n" not in self.text else "\n"


def fields_in(text: str) -> list[str]:
    return _FIELD.findall(text)


def ending(texts: list[str]) -> list[str]:
    """The texts that make up the last third, where a header is over."""
    left = sum(map(len, texts)) / 3
    first = len(texts)
    while first and left > 0:
        first -= 1
        left -= len(texts[first])
    return texts[first:]


def mostly(pattern: str, texts: list[str]) -> bool:
    """Whether all but a few match, so that a bad value is reported as one, with its line."""
    matcher = re.compile(pattern, re.IGNORECASE | re.ASCII)
    misfits = sum(not matcher.fullmatch(text) for text in texts)
    return 2 * misfits < len(texts) and misfits <= max(1, len(texts) // 10)
