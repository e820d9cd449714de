"""Numbers as spreadsheets and calculators show them, where a mark changes what a number means."""

import re

from randtest.core.errors import InputError
from randtest.formats.guess.draft import Draft, mostly
from randtest.formats.guess.tables import has_comma_fractions

SPLIT_ROWS = 256  # of which the last two thirds lack a leading zero with chance 2^-25
_AMOUNT = r"\d[\d.,]*+"
# In each style: any number, and one that surely has a mark between its thousands.
_GROUPED = (
    (r"(0|[1-9]\d{0,2}((,\d\d)*[,' ]\d{3})*)(\.\d+)?", r"\d[,' ]\d"),
    (r"(0|[1-9]\d{0,2}([.' ]\d{3})*)(,\d+)?", r"\d[.' ]\d+[,.' ]"),
)
_ONE_OR_SEVERAL = (
    "could be one number or several columns. If one, write it with a decimal point and no "
    "thousands separators; if several, put names above them"
)


def refuse_scaled(draft: Draft) -> None:
    """Refuses numbers that would be read at another size, or in pieces."""
    request, texts = draft.request, [text.strip(' "') for text in draft.texts]
    if factor := next((it for it in texts if re.fullmatch(r"1\.0e[+-]\d+ \*", it)), None):
        raise InputError(f"{factor!r} scales the numbers below it: save them without a factor")
    later = texts[len(texts) // 3 :]
    if grouped := _grouped(draft, later):
        raise InputError(f"{grouped!r} seems to have thousands separators: remove them")
    amount = next((it for it in texts if re.fullmatch(rf"\([$€£¥] ?{_AMOUNT}\)", it)), None)
    if request.takes_reals and amount:
        raise InputError(f"{amount!r} seems to be negative: save plain numbers, with minus signs")
    if request.expects == "draws" and mostly(r".*\d ?%", later):
        raise InputError(
            f"{later[-1][-40:]!r} is a percentage, so its scale is in doubt: "
            "save plain numbers, in the units of the claim"
        )


def refuse_split(draft: Draft) -> None:
    """Refuses a first column that may be only the start of each number, as of 1,234 or 3,05."""
    columns, texts = draft.layout.columns, [line.saved.strip() for line in draft.lines]
    if not columns or columns.last or columns.delimiter not in ", " or draft.above:
        return
    if any(re.search(r"[^\W\de]", text) and columns.delimiter in text for text in texts):
        return  # the columns have names
    later = texts[len(texts) // 3 :]
    tails = [text.partition(columns.delimiter)[2] for text in later]
    if tails in (sorted(tails), sorted(tails, key=lambda tail: (len(tail), tail))):
        return  # a counter
    if grouped := _grouped(draft, later):
        raise InputError(f"{grouped!r} {_ONE_OR_SEVERAL}")
    if columns.delimiter == "," and mostly(r"[+-]?(0|[1-9]\d*)(,\d+)?(e[+-]?\d+)?", later):
        draft.demand(len(texts) >= SPLIT_ROWS)
        tenths = draft.request.expects == "draws" and set(tails) - {"", "0"} == set("123456789")
        if tenths or any(re.match(r"0\d", tail) for tail in tails):
            raise InputError(f"{max(later, key=len)[:40]!r} {_ONE_OR_SEVERAL}")


def has_decimal_commas(draft: Draft) -> bool:
    request, text = draft.request, "\n".join(draft.later)
    cells = re.findall(r'[^\s;"]+', text)
    if request.format not in ("auto", "float", "int") or request.alphabet:
        return False
    if 2 * sum("," in cell for cell in cells) <= len(cells):
        return False
    if request.range or request.format == "int":
        return mostly(r"-?\d+,00?", cells)
    if has_comma_fractions(cells):
        return True
    if not mostly(r"[+-]?\d+(,\d+)?(e[+-]?\d+)?", cells):
        return False
    if draft.layout.columns or ";" in text or '"' in text:
        return not request.bits
    if request.takes_reals and not request.column:
        raise InputError(
            f"{cells[-1]!r} could be one number or two. If one, write it with a decimal point "
            "and no thousands separators; if two, give --column"
        )
    return False


def has_bracketed_negatives(texts: list[str]) -> bool:
    """Whether numbers stand in parentheses in some rows of a column, and none has a minus sign."""
    text = "\n".join(texts)
    if text.count("(") != len(re.findall(rf"(?<![\w(])\({_AMOUNT}\)", text)):
        return False
    rows = [re.findall(r"(\(?)\d[\d.]*", row) for row in texts]
    varies = any(len(set(column)) > 1 for column in zip(*filter(None, rows), strict=False))
    return varies and not re.search(r"(?<![eE])-\d", text)


def _grouped(draft: Draft, texts: list[str]) -> str | None:
    """A number with marks between its thousands, if the claim allows so large a one."""
    request = draft.request
    highest = max(map(abs, request.range)) if request.range else 1 << (request.bits or 0)
    for number, marked in _GROUPED if request.takes_reals or highest > 1000 else ():
        if mostly(rf"[-(]?{number}\)?", texts):
            numbers = (text for text in texts if re.fullmatch(rf"[-(]?{number}\)?", text))
            return next((text[:40] for text in numbers if re.search(marked, text)), None)
    return None
