"""Says how to go on from a line that could not be read, with a --match that was tried out."""

import re
import shlex

from randtest.formats.guess.draft import Draft
from randtest.formats.guess.spelling import Spelling, one_of
from randtest.formats.stage import BadValueError


def remedy(draft: Draft, spelling: Spelling, fault: BadValueError) -> str:
    request, line = draft.request, fault.place.line()
    if fault.place.may_be_cut:
        return "The input may be cut off there: remove that value, or end its line if it is whole"
    options = []
    first = 1 + draft.saved.count(b"\n", 0, draft.lines[0].start)
    if fault.place.number == first and request.header is None and not draft.above:
        options.append("--header")
    if request.match is not None:
        options.append("a narrower --match")
    elif pattern := line and _working_pattern(draft, spelling, line):
        options.append(f"--match {shlex.quote(pattern)}")
    if not request.column and len(spelling.split(draft.lines[-1].text)) > 1:
        options.append("--column if some columns are no data")
    advice = "If the line is no data, remove it" + "".join(f", or give {it}" for it in options)
    if fault.impossible or (request.expects == "tokens" and not request.stated):
        named = request.column and not request.column[0].isdecimal()
        header = "remove the header and " * bool(draft.above and not named)
        advice += f". If it is, {header}give --no-header to count it against the claim"
    return advice


def _working_pattern(draft: Draft, spelling: Spelling, stray: str) -> str | None:
    """It keeps every line of the opening that has values, and drops the header and the stray."""
    if draft.layout.enclosure or draft.layout.key or draft.layout.row_end != "\n":
        return None
    others = [stray, *(line.saved for line in draft.above)]
    for value in spelling.patterns():
        pattern = _line_pattern(draft, spelling, value)
        dropped = [line for line in draft.lines if not re.search(pattern, line.saved)]
        # The opening may have strays of its own.
        lost = sum(spelling.could_be_data(it.text) and it.saved != stray for it in dropped)
        if 20 * lost <= len(draft.lines) and not any(re.search(pattern, it) for it in others):
            return pattern
    return None


def _line_pattern(draft: Draft, spelling: Spelling, value: str) -> str:
    layout, later = draft.layout, draft.lines[len(draft.lines) // 3 :]
    marks = [it for it in layout.separators.strip() if not it.isspace()]
    marks = [it for it in marks if 2 * sum(it in line.saved for line in later) >= len(later)]
    gap = r"[\s" + one_of("".join(marks))[1:] if marks else r"\s"
    for frame in layout.frames:
        value = value if frame.of_lines else _dressed(frame.example, value)
    if layout.row:
        value += f"(?:{gap}*{value}){{{layout.row - 1}}}" if spelling.split("ab")[1:] else (
            f"(?:{gap}+{value}){{{layout.row - 1}}}"
        )
    elif any(len(spelling.split(line.text)) > 1 for line in later if spelling.could_be_data(line.text)):
        value += f"(?:{gap}+{value})*"
    data = f"{gap}*{value}{gap}*"
    for frame in layout.frames:
        data = f"{gap}*{_dressed(frame.example, data)}{gap}*" if frame.of_lines else data
    if (columns := layout.columns) and columns.delimiter != "\n":
        mark = {" ": r"\s", "\t": r"\t", "|": r"\|"}.get(columns.delimiter, columns.delimiter)
        cell = r"\s*\S+\s" if mark == r"\s" else f"[^{mark}]*{mark}"
        data = f"(?:{cell}){{{columns.first}}}" * bool(columns.first) + f"{data}(?:{mark}.*)?"
    return f"^{data}$"


def _dressed(example: str, data: str) -> str:
    def spelt(part: re.Match[str]) -> str:
        return r"\s*" if part[1] else r"\w+" if part[2] else re.escape(part[0])

    sides = (re.sub(r"(\s+)|(\w*\d\w*)|.", spelt, side) for side in example.split("...", 1))
    return data.join(sides)
