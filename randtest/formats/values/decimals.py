"""Numbers as text. A kernel reads the usual spellings, and Python the few that it leaves."""

import re
from fractions import Fraction

import numpy as np

from randtest.core.jit import kernel
from randtest.core.samples import Array
from randtest.formats.values.parser import BLANK, Parser, UnreadableError, shown

NUMBER = r"[+\-\u2212]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|nan|inf|infinity)"
_NUMBER = re.compile(NUMBER, re.IGNORECASE | re.ASCII)
END, PLUS, MINUS, POINT, ZERO, NINE, A, E, F, X = BLANK + b"+-.09aefx"
LOWER_CASE = 32
FLOAT, SIGNED, UNSIGNED = range(3)
TENTH = 2**64 // 10  # with a last digit up to 5, ten times this still fits
MOST_EXPONENT = 60
EXACT_DIGITS = 15  # in a double
# Each power of ten as the sum of two doubles.
_POWERS = np.array(
    [
        (float(power), float(power - Fraction(float(power))))
        for power in (Fraction(10) ** n for n in range(-MOST_EXPONENT, MOST_EXPONENT + 1))
    ]
)


class Floats(Parser):
    what, kind = "a number", FLOAT
    values_per_field = 1

    def parse(self, text: bytes) -> tuple[Array, Array]:
        most = len(text) // 2 + 2
        values = np.empty(most, (np.float64, np.int64, np.uint64)[self.kind])
        ends, left = np.empty(most, np.int32), np.empty(most, np.int32)
        characters = np.frombuffer(text + BLANK, np.uint8)
        views = values.view(np.float64), values.view(np.uint64)
        count = _read_numbers(characters, self.kind, _POWERS, *views, ends, left)
        for index in map(int, left[1 : 1 + left[0]]):
            start = text.rfind(BLANK, 0, ends[index]) + 1
            field = text[start : ends[index] + 1]
            if self.kind != FLOAT or not _NUMBER.fullmatch(field.decode(errors="replace")):
                raise UnreadableError(start, f"{shown(field)} is not {self.what}")
            values[index] = float(field)
        return values[:count], ends[:count]


class Integers(Floats):
    """Spellings such as 3.0 and 3.000e+00 are read, but not 1.23457E+11, which has lost digits."""

    def __init__(self, signed: bool) -> None:
        self.kind = SIGNED if signed else UNSIGNED
        self.what = f"{'an' if signed else 'an unsigned'} integer of up to 64 bits"


@kernel
def _read_numbers(
    text: Array, kind: int, powers: Array, floats: Array, integers: Array, ends: Array, left: Array
) -> int:
    """Returns how many fields there are. `left` gets a count, and the fields that were not read."""
    count = at = unread = 0
    while at < text.size:
        if text[at] == END:
            at += 1
            continue
        # Most fields of integers need no more than this.
        stop, plain = at, 0
        while ZERO <= text[np.uint64(stop)] <= NINE:
            plain, stop = plain * 10 + text[np.uint64(stop)] - ZERO, stop + 1
        if text[np.uint64(stop)] == END and stop - at <= EXACT_DIGITS:
            if kind == FLOAT:
                floats[count] = plain
            else:
                integers[count] = plain
            ends[count], count, at = stop - 1, count + 1, stop + 1
            continue
        negative = text[at] == MINUS
        at += negative or text[at] == PLUS
        first, point, exponent = at, -1, 0
        number, cut = np.uint64(0), False
        if kind != FLOAT and text[at] == ZERO and text[at + 1] | LOWER_CASE == X:
            first = at = at + 2
            while ZERO <= text[at] <= NINE or A <= text[at] | LOWER_CASE <= F:
                cut |= number >> np.uint64(60) != 0
                number = number << np.uint64(4) | np.uint64((text[at] & 15) + 9 * (text[at] >> 6))
                at += 1
        while True:
            digit = np.uint64(text[at]) - np.uint64(ZERO)
            if digit <= np.uint64(9):
                if not exponent and number < np.uint64(TENTH) + np.uint64(digit <= np.uint64(5)):
                    number = number * np.uint64(10) + digit
                else:
                    exponent += 1
                    cut |= digit != 0 or point < 0
            elif text[at] == POINT and point < 0:
                point = at
            else:
                break
            at += 1
        good = at - first > (point >= 0)
        scaled = point >= 0 or text[at] | LOWER_CASE == E
        if scaled:
            exponent -= at - point - 1 if point >= 0 else 0
            if text[at] | LOWER_CASE == E:
                sign = -1 if text[at + 1] == MINUS else 1
                first = at = at + 1 + (sign < 0 or text[at + 1] == PLUS)
                written = 0
                while ZERO <= text[at] <= NINE and at - first < 4:
                    written = written * 10 + text[at] - ZERO
                    at += 1
                good &= at > first
                exponent += sign * written
        good &= abs(exponent) <= MOST_EXPONENT
        if good and kind == FLOAT:
            value = _nearest(number, exponent, cut, powers)
            floats[count] = -value if negative else value
            good = value >= 0
        elif good:
            if scaled:
                number, good = _whole(number, exponent, point >= 0)
            room = np.uint64(kind == SIGNED) << np.uint64(63)
            fits = number <= room if negative else kind == UNSIGNED or number < room
            good &= fits and not cut
            integers[count] = np.uint64(0) - number if negative else number
        while text[at] != END:
            good = False
            at += 1
        if not good:
            unread += 1
            left[unread] = count
        ends[count] = at - 1
        count += 1
    left[0] = unread
    return count


@kernel
def _whole(number: np.uint64, exponent: int, has_point: bool) -> tuple[np.uint64, bool]:
    """number * 10^exponent, and whether that is an integer which no float has rounded."""
    shortened = has_point and exponent > 0
    while exponent < 0 and number % np.uint64(10) == 0:
        number, exponent = number // np.uint64(10), exponent + 1
    while exponent > 0 and number < np.uint64(2**53):
        number, exponent = number * np.uint64(10), exponent - 1
    return number, exponent == 0 and bool(number < np.uint64(10**9 if shortened else 2**53))


@kernel
def _nearest(number: np.uint64, exponent: int, cut: bool, powers: Array) -> float:
    """The double nearest to number * 10^exponent, or -1 if it is too close to call."""
    if number < np.uint64(2**53) and -22 <= exponent <= 0:  # both are exact doubles
        return float(np.int64(number) / powers[MOST_EXPONENT - exponent, 0])
    upper, lower = float(number >> np.uint64(11)) * 2048, float(number & np.uint64(2047))
    high = upper + lower
    low = lower - (high - upper)
    power, power_low = powers[MOST_EXPONENT + exponent, 0], powers[MOST_EXPONENT + exponent, 1]
    # Dekker's product: the halves of two doubles multiply exactly.
    (a, b), (c, d), product = _halves(high), _halves(power), high * power
    rest = a * c - product + a * d + b * c + b * d + (high * power_low + low * power)
    doubt = product * (2.0**-59 if cut else 2.0**-95)
    value = product + (rest + doubt)
    return float(value) if value == product + (rest - doubt) else -1.0


@kernel
def _halves(value: float) -> tuple[float, float]:
    spread = value * (2**27 + 1)
    high = spread - (spread - value)
    return high, value - high
