"""Text in which each character is a digit: 0/1, hex and base64."""

import binascii
import re
import string
from abc import abstractmethod

import numpy as np

from randtest.core.samples import Array
from randtest.formats.stage import untested
from randtest.formats.values.parser import BLANK, Parser, UnreadableError, fields_of, shown

BASE64_DIGITS = string.ascii_uppercase + string.ascii_lowercase + string.digits


class Digits(Parser):
    """Turns each `group` digits into bytes."""

    name: str
    digits: bytes
    group: int
    prefixes: tuple[bytes, ...] = ()
    escape = b""  # is passed over, even within a field

    def __init__(self, width: int | None = None) -> None:
        """With a `width`, each field is a number that may lack its leading zeros."""
        self.unbroken = width is None
        self._width = width or 0
        self.values_per_field = self._width // self.group
        self._spare = b""

    @abstractmethod
    def decode(self, digits: bytes, places: Array) -> tuple[Array, Array]:
        """As `parse`, for whole groups; `places` has the offset of each digit."""

    def parse(self, text: bytes) -> tuple[Array, Array]:
        for prefix in self.prefixes:
            if prefix[1:] in text:
                text = text.replace(prefix, BLANK * 2)
        if strays := text.translate(None, self.digits + self.escape + BLANK):
            offset = text.index(strays[:1])
            raise UnreadableError(offset, f"{_character(text, offset)} is not a {self.name}")
        digits = text.translate(None, BLANK + self.escape)
        plain = text.replace(self.escape, BLANK) if self.escape else text
        places = np.flatnonzero(np.frombuffer(plain, np.uint8) != BLANK[0])
        if not self.unbroken:
            digits, places = self.complete(text, digits, places)
        if self._spare:
            digits = self._spare + digits
            places = np.concatenate([np.zeros(len(self._spare), np.int64), places])
        whole = len(digits) - len(digits) % self.group
        decoded = self.decode(digits[:whole], places[:whole])
        self._spare = digits[whole:]
        return decoded

    def finish(self, notes: list[str]) -> Array:
        if self._spare:
            notes.append(untested(len(self._spare), self.name))
        return super().finish(notes)

    def complete(self, text: bytes, digits: bytes, places: Array) -> tuple[bytes, Array]:
        """Restore what each field leaves out."""
        starts, stops = fields_of(text).reshape(-1, 2).T
        lengths = stops - starts
        if (wide := np.flatnonzero(lengths > self._width)).size:
            field = shown(text[starts[wide[0]] : stops[wide[0]]])
            raise UnreadableError(starts[wide[0]], f"{field} has more than {self._width} digits")
        before = np.repeat(np.cumsum(lengths) - lengths, self._width - lengths)
        padded = np.insert(np.frombuffer(digits, np.uint8), before, ord("0"))
        return padded.tobytes(), np.repeat(stops - 1, self._width)


class Bits(Digits):
    name, digits, group, prefixes = "binary digit", b"01", 8, (b"0b", b"0B")

    def decode(self, digits: bytes, places: Array) -> tuple[Array, Array]:
        return np.packbits(np.frombuffer(digits, np.uint8) & 1), places[7::8]


class SingleBits(Bits):
    group = 1

    def decode(self, digits: bytes, places: Array) -> tuple[Array, Array]:
        return np.frombuffer(digits, np.uint8) & 1, places


class Booleans(Parser):
    """True and false, in any case."""

    def __init__(self, bits: Bits) -> None:
        self._bits = bits
        self.values_per_field = 1 / bits.group

    def parse(self, text: bytes) -> tuple[Array, Array]:
        digits = text.lower().replace(b"true", BLANK * 3 + b"1").replace(b"false", BLANK * 4 + b"0")
        try:
            return self._bits.parse(digits)
        except UnreadableError as error:
            start = text.rfind(BLANK, 0, error.offset) + 1
            word = shown(text[start:].partition(BLANK)[0])
            raise UnreadableError(start, f"{word} is neither true nor false") from None

    def finish(self, notes: list[str]) -> Array:
        return self._bits.finish(notes)


class Hex(Digits):
    name, digits, group, prefixes = (
        "hex digit",
        string.hexdigits.encode(),
        2,
        (b"0x", b"0X", b"\\x"),
    )

    def decode(self, digits: bytes, places: Array) -> tuple[Array, Array]:
        return np.frombuffer(binascii.a2b_hex(digits), np.uint8), places[1::2]


class Base64(Digits):
    """Messages may follow one another, each with its padding or, if `unpadded`, each a field."""

    name, group, escape = "base64 digit", 4, b"\\"  # JSON may write \/ for /

    def __init__(self, extra_digits: str, unpadded: bool) -> None:
        super().__init__()
        self.unbroken = not unpadded
        self.digits = f"{BASE64_DIGITS}{extra_digits}=".encode()
        self._standard = bytes.maketrans(b"-_=", b"+/A")

    def parse(self, text: bytes) -> tuple[Array, Array]:
        if self.escape in text and (stray := re.search(rb"\\(?!/)", text)):
            raise UnreadableError(stray.start(), f"a backslash is not a {self.name}")
        return super().parse(text)

    def decode(self, digits: bytes, places: Array) -> tuple[Array, Array]:
        values = np.frombuffer(binascii.a2b_base64(digits.translate(self._standard)), np.uint8)
        ends = np.repeat(places[3::4], 3)
        if b"=" not in digits:
            return values, ends
        padding = np.frombuffer(digits, np.uint8).reshape(-1, 4) == ord("=")
        misplaced = padding[:, 0] | padding[:, 1] | (padding[:, 2] & ~padding[:, 3])
        if misplaced.any():
            raise UnreadableError(
                places[4 * misplaced.argmax() + 3], "misplaced '=': base64 digits are missing"
            )
        kept = ~padding[:, 1:].ravel()
        return values[kept], ends[kept]

    def complete(self, text: bytes, digits: bytes, places: Array) -> tuple[bytes, Array]:
        stops = fields_of(text)[1::2]
        lengths = np.diff(np.searchsorted(places, stops), prepend=0)
        missing = -lengths % 4
        after = np.repeat(np.cumsum(lengths), missing)
        padded = np.insert(np.frombuffer(digits, np.uint8), after, ord("="))
        return padded.tobytes(), np.repeat(stops - 1, lengths + missing)

    def finish(self, notes: list[str]) -> Array:
        last = self._spare.rstrip(b"=")
        if len(last) < 2 or b"=" in last:
            return super().finish(notes)
        return self.decode(last.ljust(4, b"="), np.zeros(4, np.int64))[0]


def _character(text: bytes, offset: int) -> str:
    return repr(text[offset : offset + 4].decode(errors="replace")[0])
